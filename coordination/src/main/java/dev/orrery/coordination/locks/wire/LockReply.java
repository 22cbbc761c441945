package dev.orrery.coordination.locks.wire;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;

/**
 * A voter's answer to the {@link LockRequest} that was sent at that time.
 *
 * @param position how far the leader has applied the log; 0 in an answer that does not come from the log
 */
public record LockReply(long sentAtMillis, long position, LockOutcome outcome) {

    public void write(ByteWriter out) {
        outcome.write(out.signed(sentAtMillis).varint(position));
    }

    public static LockReply read(ByteReader in) {
        return new LockReply(in.signed(), in.varint(), LockOutcome.read(in));
    }
}
