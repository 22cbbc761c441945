package dev.orrery.coordination.polls;

import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;

/**
 * A request that a clerk record a ballot. Repeating it is harmless.
 *
 * @param generation 0 leaves it to the clerk
 * @param passed the last generation of a barrier that this voter passed
 * @param lateMillis how long ago a barrier may have opened for this waiter to be late rather than new
 * @param known the voter's own copy of its last ballot, which the clerk may lack
 */
record Petition(
        long box,
        Subject subject,
        long generation,
        long passed,
        long count,
        long retentionMillis,
        long lateMillis,
        Ballot ballot,
        List<Extract> known) {
    static final String TOPIC = "petition";
    static final String RELEASE_TOPIC = "release";

    /** How often a petition is put again, which for a waiter also shows the clerk that it is still there. */
    static final long REPEAT_MILLIS = 1_000;

    /** How a clerk's answer begins. The order is part of the wire format. */
    enum Ruling {
        /** The kind of error and its message follow. */
        REFUSED,
        /** An extract with no ballots follows. */
        RECORDED,
        /** A generation follows, for which the ballot must be signed. */
        SIGN,
        /** The generation that opened without this waiter follows, and how many wait for the next to begin. */
        MISSED;

        static final List<Ruling> ALL = List.of(values());
    }

    Extract extract(long chosen, long now) {
        Deadline deadline = new Deadline(now + Math.min(retentionMillis, Terms.MAX_RETENTION_MILLIS), true);
        return new Extract(subject, chosen, count, 0, Time.NEVER, deadline, List.of(ballot));
    }

    byte[] encode(long now) {
        ByteWriter out = new ByteWriter().fixed64(box);
        subject.write(out);
        ballot.write(out.varint(generation)
                .varint(passed)
                .varint(count)
                .varint(retentionMillis)
                .varint(lateMillis));
        return Extract.write(known, out, now).toByteArray();
    }

    static Petition read(ByteReader in, long now) {
        long box = in.fixed64();
        Subject subject = Subject.read(in);
        return new Petition(
                box,
                subject,
                Terms.readGeneration(in),
                Terms.readGeneration(in),
                in.varint(),
                in.varint(),
                in.varint(),
                Ballot.read(in, subject),
                Extract.readAll(in, now));
    }
}
