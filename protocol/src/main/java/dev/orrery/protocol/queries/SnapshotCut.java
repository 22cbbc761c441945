package dev.orrery.protocol.queries;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;

/**
 * What a snapshot asks of each host: its row as it was before a Lamport time.
 *
 * <p>A write has the stamp that its host's clock shows, and every message moves its receiver's clock up to its sender's.
 * So a write has at least the stamp of any that its writer saw, and the writes below one stamp are causally closed. The
 * question itself moves a host's clock to the stamp, so no write can fall below it once the host has replied.
 *
 * @param call names the attempts that share a beginning: each must have every write from before that
 * @param minUptimeMillis a host that started more recently is to decline
 */
record SnapshotCut(long call, long stamp, long minUptimeMillis) {
    void write(ByteWriter out) {
        out.fixed64(call).varint(stamp).varint(minUptimeMillis);
    }

    static SnapshotCut read(ByteReader in) {
        return new SnapshotCut(in.fixed64(), in.varint(), in.varint());
    }
}
