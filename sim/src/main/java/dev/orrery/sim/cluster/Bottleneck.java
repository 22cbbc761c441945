package dev.orrery.sim.cluster;

/** One direction of a link that has a rate, and a queue that drops what does not fit. Any number of hosts may share it. */
public final class Bottleneck {
    static final long DROPPED = -1;

    private final double bytesPerMilli;
    private final long queueMillis;
    private double freeAtMillis;
    private long offeredBytes;
    private long droppedBytes;

    /** @param queueMillis the longest that a packet waits for its turn */
    public Bottleneck(long bitsPerSecond, long queueMillis) {
        if (bitsPerSecond <= 0 || queueMillis < 0) {
            throw new IllegalArgumentException("a link needs a rate above 0 and a queue of 0 ms or more, not "
                    + bitsPerSecond + " bit/s and " + queueMillis + " ms");
        }
        this.bytesPerMilli = bitsPerSecond / 8_000.0;
        this.queueMillis = queueMillis;
    }

    /** All that was sent into it, with IP and UDP headers. */
    public long offeredBytes() {
        return offeredBytes;
    }

    public long droppedBytes() {
        return droppedBytes;
    }

    /** When a packet that comes now has got through, or {@link #DROPPED}. */
    long pass(int bytes, long now) {
        offeredBytes += bytes;
        double start = Math.max(freeAtMillis, (double) now);
        if (start - now > queueMillis) {
            droppedBytes += bytes;
            return DROPPED;
        }
        freeAtMillis = start + bytes / bytesPerMilli;
        return (long) freeAtMillis;
    }
}
