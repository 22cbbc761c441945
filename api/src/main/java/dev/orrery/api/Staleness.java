package dev.orrery.api;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How long the values of one write last, and how far standing answers may trail them. It belongs to the write: a later
 * write of the same attribute replaces it.
 *
 * @param ttl after this long the values are removed; null if they stay
 * @param tolerance standing answers keep a number until it has moved this far
 * @param tolerancePercent the same as a percentage of the number that they show; the wider of the two counts
 */
public record Staleness(@Nullable Duration ttl, double tolerance, double tolerancePercent) {
    public static final Duration MAX_TTL = Duration.ofDays(365);

    private static final Duration MIN_TTL = Duration.ofMillis(1);

    /** As doubles, 0.6 less 0.5 is just short of 0.1. */
    private static final double ROUNDING = 1 - 1e-9;

    /** The values stay, and every change spreads. */
    public static final Staleness NONE = new Staleness(null, 0, 0);

    public Staleness {
        if (ttl != null && (ttl.compareTo(MIN_TTL) < 0 || ttl.compareTo(MAX_TTL) > 0)) {
            throw new OrreryException(BAD_INPUT, "a time to live must be from 1 ms to " + MAX_TTL.toDays() + " days");
        }
        if (!(tolerance >= 0 && tolerancePercent >= 0 && Double.isFinite(tolerance + tolerancePercent))) {
            throw new OrreryException(BAD_INPUT, "a tolerance must be a finite number, and not negative");
        }
    }

    public Staleness withTtl(Duration time) {
        return new Staleness(time, tolerance, tolerancePercent);
    }

    public Staleness withTolerance(double distance) {
        return new Staleness(ttl, distance, tolerancePercent);
    }

    public Staleness withTolerancePercent(double percent) {
        return new Staleness(ttl, tolerance, percent);
    }

    /** Whether both values are numbers, and so close that standing answers may keep the reported one. */
    public boolean tolerates(Value reported, Value value) {
        if (reported instanceof Value.Numeric old && value instanceof Value.Numeric now) {
            double allowed = Math.max(tolerance, Math.abs(old.doubleValue()) * tolerancePercent / 100);
            return distance(old, now) < allowed * ROUNDING;
        }
        return false;
    }

    private static double distance(Value.Numeric from, Value.Numeric to) {
        // Large integers that differ can be one double.
        if (from instanceof Value.Int one && to instanceof Value.Int other && one.value() < 0 == other.value() < 0) {
            return Math.abs((double) (one.value() - other.value()));
        }
        return Math.abs(from.doubleValue() - to.doubleValue());
    }
}
