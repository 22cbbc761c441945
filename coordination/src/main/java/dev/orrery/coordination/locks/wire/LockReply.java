package dev.orrery.coordination.locks.wire;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;

/**
 * A voter's answer to the {@link LockRequest} with the same first two fields.
 *
 * @param position how far the leader has applied the log; 0 in an answer that does not come from the log
 */
public record LockReply(long call, long sentAtMillis, long position, LockOutcome outcome) {
    public static LockReply unasked(LockOutcome outcome) {
        return new LockReply(0, 0, 0, outcome);
    }

    public byte[] encode() {
        ByteWriter out = new ByteWriter().fixed64(call).signed(sentAtMillis).varint(position);
        outcome.write(out);
        return out.toByteArray();
    }

    public static LockReply read(ByteReader in) {
        return new LockReply(in.fixed64(), in.signed(), in.varint(), LockOutcome.read(in));
    }
}
