package dev.orrery.protocol.host;

/** Orders writes across hosts. Every message carries its sender's stamp, and moves its receiver's clock up to that. */
public final class LamportClock {
    /** Honest hosts never count this far. Past it, a message moves the clock only a step, so none can run it out. */
    private static final long MAX_LEAP_STAMP = 1L << 48;

    private static final long STEP = 1 << 12;

    private long stamp;

    public long stamp() {
        return stamp;
    }

    /** The stamp of a new write. */
    public long next() {
        return ++stamp;
    }

    public void observe(long other) {
        stamp = Math.max(stamp, Math.min(other, Math.max(MAX_LEAP_STAMP, stamp + STEP)));
    }
}
