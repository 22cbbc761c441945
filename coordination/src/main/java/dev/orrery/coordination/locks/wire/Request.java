package dev.orrery.coordination.locks.wire;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;

/**
 * One sending of an operation.
 *
 * @param sentAtMillis by the sender's clock; the reply repeats it, so that a lease is counted from before it began
 */
public record Request(long call, long sentAtMillis, Operation operation) {
    public byte[] encode() {
        ByteWriter out = new ByteWriter().fixed64(call).signed(sentAtMillis);
        operation.write(out);
        return out.toByteArray();
    }

    public static Request read(ByteReader in) {
        return new Request(in.fixed64(), in.signed(), Operation.read(in));
    }

    public Reply reply(Outcome outcome) {
        return new Reply(call, sentAtMillis, outcome);
    }
}
