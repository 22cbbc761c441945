package dev.orrery.coordination.locks.wire;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;

/**
 * A voter's answer to the {@link Request} with the same first two fields.
 *
 * @param position how far the leader has applied the log; 0 in an answer that does not come from the log
 */
public record Reply(long call, long sentAtMillis, long position, Outcome outcome) {
    public static Reply unasked(Outcome outcome) {
        return new Reply(0, 0, 0, outcome);
    }

    public byte[] encode() {
        ByteWriter out = new ByteWriter().fixed64(call).signed(sentAtMillis).varint(position);
        outcome.write(out);
        return out.toByteArray();
    }

    public static Reply read(ByteReader in) {
        return new Reply(in.fixed64(), in.signed(), in.varint(), Outcome.read(in));
    }
}
