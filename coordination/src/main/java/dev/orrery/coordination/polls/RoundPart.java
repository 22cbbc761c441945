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
record RoundPart(
        PollId subject,
        long generation,
        long count,
        long voters,
        long openedAt,
        Deadline deadline,
        List<Ballot> ballots) {
    /** So that one part is far smaller than a message. */
    static final int MAX_BALLOTS = 64;

    static ByteWriter write(Collection<RoundPart> parts, ByteWriter out, long now) {
        return out.list(parts, (part, to) -> part.write(to, now));
    }

    static List<RoundPart> readAll(ByteReader in, long now) {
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

    static RoundPart read(ByteReader in, long now) {
        PollId subject = PollId.read(in);
        return new RoundPart(
                subject,
                RoundOptions.readGeneration(in),
                in.varint(),
                in.varint(),
                readOpening(in.varint(), now),
                Deadline.read(in, now),
                in.list(from -> Ballot.read(from, subject)));
    }

    private static long readOpening(long age, long now) {
        return age <= 0 ? Time.NEVER : now - Math.min(age - 1, RoundOptions.MAX_RETENTION_MILLIS);
    }

    RoundPart with(List<Ballot> others) {
        return new RoundPart(subject, generation, count, voters, openedAt, deadline, others);
    }

    RoundPart counting(long other) {
        return new RoundPart(subject, generation, other, voters, openedAt, deadline, ballots);
    }

    RoundPart until(Deadline other) {
        return new RoundPart(subject, generation, count, voters, openedAt, other, ballots);
    }

    RoundPart guessed() {
        return until(new Deadline(deadline.atMillis(), false));
    }
}
