package dev.orrery.cli.sim;

import dev.orrery.cli.output.Terminal;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/** A line now and then during a long run, and none in a short one. Any thread may offer one. */
final class ProgressLine {
    private static final long GAP_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final Terminal terminal;
    private final long startNanos = System.nanoTime();
    private final AtomicLong lastNanos = new AtomicLong(startNanos);

    ProgressLine(Terminal terminal) {
        this.terminal = terminal;
    }

    void offer(Supplier<String> line) {
        long now = System.nanoTime();
        long last = lastNanos.get();
        if (now - last >= GAP_NANOS && lastNanos.compareAndSet(last, now)) {
            terminal.say("[" + TimeUnit.NANOSECONDS.toSeconds(now - startNanos) + " s] " + line.get());
        }
    }
}
