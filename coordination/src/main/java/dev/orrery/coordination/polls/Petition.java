package dev.orrery.coordination.polls;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;

/**
 * A request that a clerk record a ballot. Repeating it is harmless.
 *
 * @param generation 0 leaves it to the clerk
 * @param passed the last generation of a barrier that this voter passed
 * @param known the voter's own copy of its last ballot, which the clerk may lack
 */
record Petition(
        long box,
        Subject subject,
        long generation,
        long passed,
        long count,
        long retentionMillis,
        Ballot ballot,
        List<Extract> known) {
    static final String TOPIC = "petition";
    static final String RELEASE_TOPIC = "release";

    /** How often a petition is put again, which for a waiter also shows the clerk that it is still there. */
    static final long REPEAT_MILLIS = 1_000;

    byte[] encode(long now) {
        ByteWriter out = new ByteWriter().fixed64(box);
        subject.write(out);
        ballot.write(out.varint(generation).varint(passed).varint(count).varint(retentionMillis));
        return Extract.write(known, out, now).toByteArray();
    }

    static Petition read(ByteReader in, long now) {
        return new Petition(
                in.fixed64(),
                Subject.read(in),
                in.varint(),
                in.varint(),
                in.varint(),
                in.varint(),
                Ballot.read(in),
                Extract.readAll(in, now));
    }
}
