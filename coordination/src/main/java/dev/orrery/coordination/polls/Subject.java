package dev.orrery.coordination.polls;

import static dev.orrery.protocol.OrreryException.Kind.NOT_FOUND;

import dev.orrery.coordination.support.Inputs;
import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;

/** A vote or a barrier, in all its generations. */
record Subject(boolean isBarrier, String name) {
    static Subject vote(String name) {
        return new Subject(false, Inputs.name(name, "a vote"));
    }

    static Subject barrier(String name) {
        return new Subject(true, Inputs.name(name, "a barrier"));
    }

    /** Whether a round of it can wait for that many. */
    boolean allowsCount(long count) {
        return isBarrier ? count >= 1 && count <= Barriers.MAX_COUNT : count == 0;
    }

    OrreryException expired(long generation) {
        return new OrreryException(
                NOT_FOUND,
                "generation " + generation + " of " + this + " has expired; begin a later one, with a longer"
                        + " --retain if need be");
    }

    void write(ByteWriter out) {
        out.bool(isBarrier).text(name);
    }

    static Subject read(ByteReader in) {
        return new Subject(in.bool(), in.text());
    }

    @Override
    public String toString() {
        return (isBarrier ? "the barrier " : "the vote ") + name;
    }
}
