package dev.orrery.agent.internal.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** The clock that the node and all timeouts use. Setting the time of day does not move it. */
public final class MonotonicClock {
    private static final long ORIGIN_NANOS = System.nanoTime();

    private MonotonicClock() {}

    public static long nowMillis() {
        return (System.nanoTime() - ORIGIN_NANOS) / 1_000_000;
    }

    /** Saturates rather than overflows, so that a range check further on can refuse a huge duration. */
    public static long millis(Duration time) {
        return MILLISECONDS.convert(time);
    }

    public static void pause(long millis) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(millis));
    }
}
