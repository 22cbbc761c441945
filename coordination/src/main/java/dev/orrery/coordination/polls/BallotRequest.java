package dev.orrery.coordination.polls;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.EnumCodes;
import dev.orrery.base.Time;
import dev.orrery.protocol.services.Rpc;
import java.util.List;
import java.util.Map;

/**
 * A request that the coordinator record a ballot. Repeating it is harmless, however late, because all its copies can be recorded
 * in only one generation: the one that it names, or else {@link #presumed}.
 *
 * @param generation 0 leaves it to the coordinator
 * @param passed the last generation of a barrier that this voter passed
 * @param waited the last generation of a barrier that this voter remembers waiting at
 * @param lateMillis how long ago a barrier may have opened for this waiter to be late rather than new
 * @param known the voter's own copy of its last ballot, which the coordinator may lack
 */
record BallotRequest(
        PollId subject,
        long generation,
        long passed,
        long waited,
        long count,
        long retentionMillis,
        long lateMillis,
        Ballot ballot,
        List<RoundPart> known) {
    static final Rpc.Method METHOD = new Rpc.Method("ballot", Rpc.Mode.IDEMPOTENT);
    static final String RELEASE_TOPIC = "release";

    /** How the coordinator's answer begins. */
    enum Ruling {
        /** The kind of error and its message follow. */
        REFUSED,
        /** The coordinator's run and a part with no ballots follow. */
        RECORDED,
        /** A generation follows, which the request must name, and for which the ballot must be signed. */
        SIGN,
        /** The generation that opened without this waiter follows, and how many wait for the next to begin. */
        MISSED,
        /** One that a later version has added. It is skipped, and the request is made again. */
        UNKNOWN;

        static final EnumCodes<Ruling> CODES =
                new EnumCodes<>(UNKNOWN, Map.of(0, REFUSED, 1, RECORDED, 2, SIGN, 3, MISSED, 127, UNKNOWN));
    }

    /**
     * The generation that a request gets without naming it. That saves a round trip for a new name, and for a barrier
     * in a loop.
     */
    long presumed() {
        return passed + 1;
    }

    /**
     * Whether this very waiter has arrived at a barrier's round. An arrival from another run of its host may have passed
     * long ago, unless the host remembers that it has not.
     */
    boolean hasArrivedAt(PollRound round) {
        return round.ballotsOf(ballot.voter()).stream()
                .anyMatch(arrival -> round.generation == waited
                        || arrival.agreesWith(ballot)
                        || arrival.choice().isEmpty());
    }

    RoundPart part(long chosen, long now) {
        Deadline deadline = new Deadline(now + Math.min(retentionMillis, RoundOptions.MAX_RETENTION_MILLIS), true);
        return new RoundPart(subject, chosen, count, 0, Time.NEVER, deadline, List.of(ballot));
    }

    byte[] encode(long now) {
        ByteWriter out = new ByteWriter();
        subject.write(out);
        ballot.write(out.varint(generation)
                .varint(passed)
                .varint(waited)
                .varint(count)
                .varint(retentionMillis)
                .varint(lateMillis));
        return RoundPart.write(known, out, now).toByteArray();
    }

    static BallotRequest read(ByteReader in, long now) {

        PollId subject = PollId.read(in);
        return new BallotRequest(
                subject,
                RoundOptions.readGeneration(in),
                RoundOptions.readGeneration(in),
                RoundOptions.readGeneration(in),
                in.varint(),
                in.varint(),
                in.varint(),
                Ballot.read(in, subject),
                RoundPart.readAll(in, now));
    }
}
