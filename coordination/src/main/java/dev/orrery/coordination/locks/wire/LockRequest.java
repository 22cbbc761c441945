package dev.orrery.coordination.locks.wire;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;

/**
 * One sending of an operation.
 *
 * @param sentAtMillis by the sender's clock; the reply repeats it, so that a lease is counted from before it began
 * @param seen a position in the log that the sender had heard of before it first sent the operation
 */
public record LockRequest(long sentAtMillis, long seen, LockOperation operation) {
    public byte[] encode() {
        ByteWriter out = new ByteWriter().signed(sentAtMillis).varint(seen);
        operation.write(out);
        return out.toByteArray();
    }

    public static LockRequest read(ByteReader in) {
        return new LockRequest(in.signed(), in.varint(), LockOperation.readRequested(in));
    }

    public LockReply reply(LockOutcome outcome) {
        return reply(outcome, 0);
    }

    public LockReply reply(LockOutcome outcome, long position) {
        return new LockReply(sentAtMillis, position, outcome);
    }
}
