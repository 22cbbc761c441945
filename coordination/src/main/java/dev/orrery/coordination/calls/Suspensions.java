package dev.orrery.coordination.calls;

import dev.orrery.protocol.services.Platform;
import java.util.function.LongSupplier;

/**
 * Adds up the time for which the machine may have been suspended. The node's clock stops then, and the wall clock does
 * not. A wall clock that is set forward looks the same, so this may only ever make a call seem older.
 */
final class Suspensions {
    private static final long MIN_MILLIS = 1_000;

    private final Platform platform;
    private final LongSupplier wallMillis;
    private boolean begun;
    private long offsetMillis;
    private long totalMillis;

    Suspensions(Platform platform, LongSupplier wallMillis) {
        this.platform = platform;
        this.wallMillis = wallMillis;
    }

    long totalMillis() {
        long offset = wallMillis.getAsLong() - platform.now();
        if (begun && offset - offsetMillis > MIN_MILLIS) {
            totalMillis += offset - offsetMillis;
        }
        begun = true;
        offsetMillis = offset;
        return totalMillis;
    }
}
