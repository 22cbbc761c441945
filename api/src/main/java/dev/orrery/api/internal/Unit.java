package dev.orrery.api.internal;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A unit of time, as a number of months, of days or of microseconds. */
public enum Unit {
    YEAR(12, 0, 0),
    QUARTER(3, 0, 0),
    MONTH(1, 0, 0),
    WEEK(0, 7, 0),
    DAY(0, 1, 0),
    HOUR(0, 0, 3_600_000_000L),
    MINUTE(0, 0, 60_000_000),
    SECOND(0, 0, 1_000_000),
    MILLISECOND(0, 0, 1000),
    MICROSECOND(0, 0, 1);

    private final int months;
    private final int days;
    private final long micros;

    Unit(int months, int days, long micros) {
        this.months = months;
        this.days = days;
        this.micros = micros;
    }

    /** The unit with the given name in lower case, which may be plural or short. */
    public static @Nullable Unit named(String name) {
        return switch (name) {
            case "year", "years", "y", "yr", "yrs" -> YEAR;
            case "quarter", "quarters" -> QUARTER;
            case "month", "months", "mon", "mons" -> MONTH;
            case "week", "weeks", "w" -> WEEK;
            case "day", "days", "d" -> DAY;
            case "hour", "hours", "h", "hr", "hrs" -> HOUR;
            case "minute", "minutes", "m", "min", "mins" -> MINUTE;
            case "second", "seconds", "s", "sec", "secs" -> SECOND;
            case "millisecond", "milliseconds", "ms", "msec", "msecs" -> MILLISECOND;
            case "microsecond", "microseconds", "us", "usec", "usecs" -> MICROSECOND;
            default -> null;
        };
    }

    /** The unit that a keyword or a function spells out in full, as in {@code INTERVAL 5 DAYS}. */
    public static @Nullable Unit spelled(String word) {
        Unit unit = named(word);
        return unit != null && word.startsWith(unit.name().toLowerCase(Locale.ROOT)) ? unit : null;
    }

    public int months() {
        return months;
    }

    public int days() {
        return days;
    }

    public long micros() {
        return micros;
    }
}
