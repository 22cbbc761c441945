package dev.orrery.bench.cluster.chaos;

import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;

/** What a check found. Any thread may add to it. */
final class Findings {
    private static final int MAX_PRINTED = 20;

    private final AtomicInteger failures = new AtomicInteger();

    void note(String format, Object... values) {
        System.out.println("  " + String.format(Locale.ROOT, format, values));
    }

    void require(boolean holds, String format, Object... values) {
        if (!holds && failures.incrementAndGet() <= MAX_PRINTED) {
            note("FAILED: " + format, values);
        }
    }

    int failures() {
        return failures.get();
    }
}
