package dev.orrery.bench.cluster.rig;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Monotonic time in milliseconds, with fractions. */
public final class Clock {
    private Clock() {}

    public static double millis() {
        return System.nanoTime() / 1e6;
    }

    public static void sleep(double millis) {
        sleepUntil(millis() + millis);
    }

    public static void sleepUntil(double deadlineMillis) {
        for (double left = deadlineMillis - millis(); left > 0; left = deadlineMillis - millis()) {
            LockSupport.parkNanos((long) (left * 1e6));
        }
    }

    /** Whether the condition came to hold within the limit. */
    public static boolean await(Duration limit, double pollMillis, BooleanSupplier condition) {
        double deadline = millis() + limit.toMillis();
        while (!condition.getAsBoolean()) {
            if (millis() > deadline) {
                return false;
            }
            sleep(pollMillis);
        }
        return true;
    }
}
