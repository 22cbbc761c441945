package dev.orrery.coordination.polls;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import java.util.Collection;
import java.util.List;

/**
 * Part of a round, as it is sent and stored.
 *
 * @param count how many a barrier waits for; 0 in a vote
 * @param voters how many voters the round is known to have, whose ballots need not be here
 * @param openedAt when a barrier opened, on this host's clock; {@link Time#NEVER} if that is not known
 */
record Extract(
        PollId subject,
        long generation,
        long count,
        long voters,
        long openedAt,
        Deadline deadline,
        List<Ballot> ballots) {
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
        out.varint(generation)
                .varint(count)
                .varint(voters)
                .varint(openedAt == Time.NEVER ? 0 : 1 + Math.max(0, now - openedAt));
        deadline.write(out, now);
        out.list(ballots, Ballot::write);
    }

    static Extract read(ByteReader in, long now) {
        PollId subject = PollId.read(in);
        return new Extract(
                subject,
                Terms.readGeneration(in),
                in.varint(),
                in.varint(),
                readOpening(in.varint(), now),
                Deadline.read(in, now),
                in.list(from -> Ballot.read(from, subject)));
    }

    private static long readOpening(long age, long now) {
        return age <= 0 ? Time.NEVER : now - Math.min(age - 1, Terms.MAX_RETENTION_MILLIS);
    }

    Extract with(List<Ballot> others) {
        return new Extract(subject, generation, count, voters, openedAt, deadline, others);
    }

    Extract counting(long other) {
        return new Extract(subject, generation, other, voters, openedAt, deadline, ballots);
    }

    Extract until(Deadline other) {
        return new Extract(subject, generation, count, voters, openedAt, other, ballots);
    }

    Extract guessed() {
        return until(new Deadline(deadline.atMillis(), false));
    }
}
