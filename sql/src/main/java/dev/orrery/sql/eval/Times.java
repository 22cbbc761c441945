package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;

/** Arithmetic on timestamps and intervals. Attributes hold times as text, so text that spells one counts as one. */
public final class Times {
    static final long MICROS_PER_SECOND = 1_000_000;
    static final long MICROS_PER_DAY = 86_400 * MICROS_PER_SECOND;

    private static final int PARSE_STEPS = 192;
    private static final int DATE_STEPS_PER_BYTE = 8;
    private static final int INTERVAL_STEPS_PER_BYTE = 64;
    private static final int YEAR_DIGITS = 4;
    private static final int DAYS_PER_MONTH = 30;

    private Times() {}

    public static boolean isTime(Value value) {
        return value instanceof Value.Timestamp || value instanceof Value.Interval;
    }

    /** The timestamp or interval that text spells, or else the value itself. */
    static Value read(Value value, Context context) {
        context.spend(stepsToRead(value));
        return read(value);
    }

    static long stepsToRead(Value value) {
        if (!maySpell(value)) {
            return 0;
        }
        return PARSE_STEPS
                + (long) value.sizeBytes() * (isDated(value.display()) ? DATE_STEPS_PER_BYTE : INTERVAL_STEPS_PER_BYTE);
    }

    static Value read(Value value) {
        if (!maySpell(value)) {
            return value;
        }
        Value time = Value.Timestamp.parse(value.display());
        time = time == null && !isDated(value.display()) ? Value.Interval.parse(value.display()) : time;
        return time == null ? value : time;
    }

    private static boolean isDated(String text) {
        return text.startsWith("-", YEAR_DIGITS) && Character.isDigit(text.charAt(YEAR_DIGITS - 1));
    }

    /** A quick test, which most text fails. */
    private static boolean maySpell(Value value) {
        if (!(value instanceof Value.Text text) || text.value().isEmpty() || text.sizeBytes() > 128) {
            return false;
        }
        char first = text.value().charAt(0);
        return (first >= '0' && first <= '9') || first == 'P' || first == '-' || first == ' ';
    }

    static Value.Timestamp timestamp(Value value, Context context) {
        if (read(value, context) instanceof Value.Timestamp time) {
            return time;
        } else if (value instanceof Value.Numeric) {
            throw new InvalidValue(InvalidValue.show(value)
                    + " is a number: make it a timestamp with to_timestamp(seconds) or epoch_ms(millis)");
        }
        throw InvalidValue.expected("a timestamp such as '2030-01-31T12:00:00Z'", value);
    }

    static Value.Interval interval(Value value, Context context) {
        if (read(value, context) instanceof Value.Interval interval) {
            return interval;
        }
        throw InvalidValue.expected("an interval such as '5 minutes'", value);
    }

    public static Value.Timestamp timestamp(long micros) {
        if (!Value.Timestamp.fits(micros)) {
            throw outOfRange();
        }
        return new Value.Timestamp(micros);
    }

    static Value.Interval interval(long months, long days, long micros) {
        if (!Value.Interval.fits(months, days, micros)) {
            throw outOfRange();
        }
        return new Value.Interval((int) months, (int) days, micros);
    }

    /** A length in days and time, as the difference of two timestamps is. */
    public static Value.Interval span(long micros) {
        return interval(0, micros / MICROS_PER_DAY, micros % MICROS_PER_DAY);
    }

    /** The microseconds of a timestamp since 1970, or of an interval. */
    public static long micros(Value time) {
        return time instanceof Value.Interval interval ? interval.totalMicros() : ((Value.Timestamp) time).micros();
    }

    static LocalDateTime local(Value.Timestamp time) {
        return LocalDateTime.ofInstant(time.toInstant(), ZoneOffset.UTC);
    }

    static Value.Timestamp startOf(LocalDate day) {
        return timestamp(day.toEpochDay() * MICROS_PER_DAY);
    }

    /** {@code left + sign * right}, where one is not a number. */
    static Value add(Value left, Value right, int sign, Context context) {
        Value first = read(left, context);
        Value second = read(right, context);
        if (second instanceof Value.Interval step) {
            return first instanceof Value.Interval base
                    ? interval(
                            base.months() + (long) sign * step.months(),
                            base.days() + (long) sign * step.days(),
                            base.micros() + sign * step.micros())
                    : shifted(timestamp(first, context), step, sign, context);
        } else if (second instanceof Value.Timestamp time) {
            return sign < 0
                    ? span(timestamp(first, context).micros() - time.micros())
                    : shifted(time, interval(first, context), 1, context);
        } else if (isTime(first) && second instanceof Value.Numeric) {
            throw new InvalidValue(
                    InvalidValue.show(second) + " is a number: write INTERVAL 1 DAY, to_seconds(x) or to_timestamp(x)");
        }
        throw isTime(first)
                ? InvalidValue.expected("a timestamp or an interval", right)
                : InvalidValue.expected("a number", left instanceof Value.Numeric ? right : left);
    }

    /** What is left of a month becomes days, and what is left of a day becomes time. */
    static Value scaled(Value.Interval interval, double factor) {
        double months = interval.months() * factor;
        double monthDays = Math.rint((months % 1) * DAYS_PER_MONTH * 1e6) / 1e6;
        double days = interval.days() * factor;
        double spare = Math.rint((days % 1 + monthDays % 1) * MICROS_PER_DAY);
        double micros = Math.rint((double) interval.micros() * factor + spare % MICROS_PER_DAY);
        if (!(Math.abs(days) < 0x1p62 && Math.abs(micros) < 0x1p62)) {
            throw outOfRange();
        }
        return interval((long) months, (long) days + (long) monthDays + (long) (spare / MICROS_PER_DAY), (long) micros);
    }

    static Value times(Value.Interval interval, long factor) {
        if (Math.abs((double) factor)
                        * Math.max(
                                Math.abs(interval.micros()),
                                Math.abs((long) interval.days()) + Math.abs(interval.months()))
                > 0x1p62) {
            throw outOfRange();
        }
        return interval(interval.months() * factor, interval.days() * factor, interval.micros() * factor);
    }

    private static Value shifted(Value.Timestamp time, Value.Interval step, int sign, Context context) {
        long micros = time.micros();
        if (step.months() != 0) {
            context.spend(4L * Context.ITEM_STEPS);
            LocalDate day = local(time).toLocalDate();
            micros += (day.plusMonths((long) sign * step.months()).toEpochDay() - day.toEpochDay()) * MICROS_PER_DAY;
        }
        return timestamp(micros + sign * (step.days() * MICROS_PER_DAY + step.micros()));
    }

    static InvalidValue outOfRange() {
        return new InvalidValue("the time is out of range");
    }
}
