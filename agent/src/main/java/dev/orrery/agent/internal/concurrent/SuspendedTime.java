package dev.orrery.agent.internal.concurrent;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Counts the time that the machine spends suspended, during which the JVM's monotonic clock stands still.
 *
 * <p>The wall clock then gets ahead of the monotonic one, which is cheap to notice. The same happens when the wall
 * clock is set, so Linux's uptime, which includes suspended time, tells the two apart. Where there is no uptime, any
 * gain counts: that can only end a lease early.
 */
public final class SuspendedTime {
    private static final Path UPTIME = Path.of("/proc/uptime");

    /** Uptime comes in hundredths of a second, and is read twice. */
    private static final long PRECISION_MILLIS = 20;

    public static final SuspendedTime OF_THIS_MACHINE =
            new SuspendedTime(MonotonicClock::nowMillis, System::currentTimeMillis, SuspendedTime::readUptime);

    private final LongSupplier monotonic;
    private final LongSupplier wall;
    private final Supplier<OptionalLong> uptime;
    private long wallLeadMillis;
    private OptionalLong uptimeLeadMillis;
    private long totalMillis;

    SuspendedTime(LongSupplier monotonic, LongSupplier wall, Supplier<OptionalLong> uptime) {
        this.monotonic = monotonic;
        this.wall = wall;
        this.uptime = uptime;
        this.wallLeadMillis = wall.getAsLong() - monotonic.getAsLong();
        this.uptimeLeadMillis = uptimeLead();
    }

    /** Never decreases. */
    public synchronized long totalMillis() {
        long lead = wall.getAsLong() - monotonic.getAsLong();
        long gain = lead - wallLeadMillis;
        if (Math.abs(gain) > PRECISION_MILLIS) {
            OptionalLong latest = uptimeLead();
            if (latest.isPresent() && uptimeLeadMillis.isPresent()) {
                gain = latest.getAsLong() - uptimeLeadMillis.getAsLong();
            }
            totalMillis += gain > PRECISION_MILLIS ? gain + PRECISION_MILLIS : 0;
            wallLeadMillis = lead;
            uptimeLeadMillis = latest;
        }
        return totalMillis;
    }

    private OptionalLong uptimeLead() {
        OptionalLong millis = uptime.get();
        return millis.isPresent() ? OptionalLong.of(millis.getAsLong() - monotonic.getAsLong()) : millis;
    }

    static OptionalLong readUptime() {
        try {
            return OptionalLong.of(Math.round(
                    1_000 * Double.parseDouble(Files.readString(UPTIME).split(" ", 2)[0])));
        } catch (IOException | NumberFormatException e) {
            return OptionalLong.empty();
        }
    }
}
