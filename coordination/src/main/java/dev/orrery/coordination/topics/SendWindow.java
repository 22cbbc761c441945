package dev.orrery.coordination.topics;

import dev.orrery.protocol.services.Broadcast;

/**
 * Limits what a stream has on its way to what its slowest subscriber can take in a few seconds.
 *
 * <p>The transport paces each hop, but a publisher cannot see the queue at a relay, and a batch that waits there past the
 * broadcast's deadline is lost. So the window follows the rate at which batches come back.
 */
final class SendWindow {
    /** Longer than a batch waits for a dead host, so that the window can still grow then. */
    private static final long TARGET_MILLIS = Broadcast.TIMEOUT_MILLIS * 2 / 5;

    private static final long MAX_BATCH_BYTES = 128 << 10;
    /** What 256 kbit/s carries in the target time. */
    private static final long FIRST_BYTES = 128 << 10;

    private static final long MIN_BYTES = 16 << 10;

    /** A batch on its way. */
    record Flight(long bytes, long sentAtMillis, long returnedBytesBefore) {}

    private long windowBytes = FIRST_BYTES;
    private long outBytes;
    private long returnedBytes;

    boolean hasRoom() {
        return outBytes < windowBytes;
    }

    /** The size at which a batch is full. */
    long batchBytes() {
        return Math.min(MAX_BATCH_BYTES, windowBytes / 2);
    }

    Flight send(long bytes, long nowMillis) {
        outBytes += bytes;
        return new Flight(bytes, nowMillis, returnedBytes);
    }

    void returned(Flight flight, long nowMillis) {
        outBytes -= flight.bytes;
        returnedBytes += flight.bytes;
        long tookMillis = Math.max(1, nowMillis - flight.sentAtMillis);
        long carried = (returnedBytes - flight.returnedBytesBefore) * TARGET_MILLIS / tookMillis;
        // A batch that was quick shows only that the way can carry at least so much.
        long wanted = tookMillis > TARGET_MILLIS ? carried : Math.max(windowBytes, carried);
        windowBytes = Math.max(MIN_BYTES, Math.min(wanted, Batch.WINDOW_BYTES));
    }
}
