package dev.orrery.coordination.locks.wire;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;

/**
 * One sending of an operation.
 *
 * @param sentAtMillis by the sender's clock; the reply repeats it, so that a lease is counted from before it began
 * @param seen a position in the log that the sender had heard of before it first sent the operation
 */
public record Request(long call, long sentAtMillis, long seen, Operation operation) {
    public byte[] encode() {
        ByteWriter out = new ByteWriter().fixed64(call).signed(sentAtMillis).varint(seen);
        operation.write(out);
        return out.toByteArray();
    }

    public static Request read(ByteReader in) {
        return new Request(in.fixed64(), in.signed(), in.varint(), Operation.read(in));
    }

    public Reply reply(Outcome outcome) {
        return reply(outcome, 0);
    }

    public Reply reply(Outcome outcome, long position) {
        return new Reply(call, sentAtMillis, position, outcome);
    }
}
