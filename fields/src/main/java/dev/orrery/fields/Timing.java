package dev.orrery.fields;

import java.time.Duration;
import java.util.Optional;

/** The T blocks, which keep state for a while. They follow elapsed time, however uneven the rounds, and send nothing. */
public final class Timing {
    private Timing() {}

    /** The seconds left of {@code length}, down to zero, since the first round or the last in which it was restarted. */
    public static double timer(Round round, String name, Duration length, boolean restart) {
        double full = seconds(length);
        return round.repeat(
                name,
                Double.POSITIVE_INFINITY,
                left -> restart ? full : Math.max(0, Math.min(full, left - round.elapsedSeconds())));
    }

    /** Follows {@code value} up at once, and down by at most {@code fallPerSecond}. */
    public static double decay(Round round, String name, double value, double fallPerSecond) {
        return decay(round, name, value, fallPerSecond, Double.POSITIVE_INFINITY);
    }

    static double decay(Round round, String name, double value, double fallPerSecond, double ceiling) {
        return round.repeat(name, value, last -> {
            double fallen = last - fallPerSecond * round.elapsedSeconds();
            return Math.min(ceiling, fallen > value && Double.isFinite(fallen) ? fallen : value);
        });
    }

    /** The latest {@code value} that was present, until {@code span} has passed without one. */
    public static <T> Optional<T> limitedMemory(Round round, String name, Optional<T> value, Duration span) {
        return round.scope(name, () -> {
            boolean fresh = timer(round, "timer", span, value.isPresent()) > 0;
            return round.repeat("value", value, last -> value.isEmpty() && fresh ? last : value);
        });
    }

    static double seconds(Duration duration) {
        return duration.toNanos() / 1e9;
    }
}
