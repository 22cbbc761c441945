package dev.orrery.coordination.polls;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.Collection;
import java.util.List;

/**
 * Part of a round, as it is sent and stored.
 *
 * @param count how many a barrier waits for; 0 in a vote
 * @param voters how many voters the round is known to have, whose ballots need not be here
 */
record Extract(Subject subject, long generation, long count, long voters, Deadline deadline, List<Ballot> ballots) {
    /** So that one extract is far smaller than a message. */
    static final int MAX_BALLOTS = 64;

    static ByteWriter write(Collection<Extract> extracts, ByteWriter out, long now) {
        return out.list(extracts, (extract, to) -> extract.write(to, now));
    }

    static List<Extract> readAll(ByteReader in, long now) {
        return in.list(from -> read(from, now));
    }

    void write(ByteWriter out, long now) {
        subject.write(out);
        out.varint(generation).varint(count).varint(voters);
        deadline.write(out, now);
        out.list(ballots, Ballot::write);
    }

    static Extract read(ByteReader in, long now) {
        return new Extract(
                Subject.read(in), in.varint(), in.varint(), in.varint(), Deadline.read(in, now), in.list(Ballot::read));
    }

    Extract guessed() {
        return new Extract(subject, generation, count, voters, new Deadline(deadline.atMillis(), false), ballots);
    }
}
