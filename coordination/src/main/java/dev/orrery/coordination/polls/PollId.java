package dev.orrery.coordination.polls;

import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Inputs;

/** A vote or a barrier, in all its generations. */
record PollId(boolean isBarrier, String name) {
    static PollId vote(String name) {
        return new PollId(false, Inputs.name(name, "a vote"));
    }

    static PollId barrier(String name) {
        return new PollId(true, Inputs.name(name, "a barrier"));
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

    static PollId read(ByteReader in) {
        return new PollId(in.bool(), in.text());
    }

    @Override
    public String toString() {
        return (isBarrier ? "the barrier " : "the vote ") + name;
    }
}
