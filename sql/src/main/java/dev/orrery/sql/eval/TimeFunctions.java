package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.api.internal.Unit;
import java.time.LocalDate;
import java.time.temporal.ChronoField;
import java.time.temporal.IsoFields;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Functions of timestamps and intervals, all in UTC. */
final class TimeFunctions {
    private static final Value EPOCH = new Value.Timestamp(0);
    private static final int CALENDAR_STEPS = 128;

    /** Buckets count from this Monday, or if they are months from the start of its year. */
    private static final LocalDate ORIGIN = LocalDate.of(2000, 1, 3);

    private TimeFunctions() {}

    static @Nullable Scalar find(String name) {
        Unit counted = name.startsWith("to_") && name.endsWith("s") ? Unit.spelled(name.substring(3)) : null;
        if (counted != null) {
            return Scalar.of(1, args -> intervalOf(args, counted));
        }
        return switch (name) {
            case "to_timestamp" -> Scalar.of(1, args -> fromEpoch(args.get(0), Times.MICROS_PER_SECOND));
            case "epoch_ms" ->
                Scalar.of(
                        1,
                        args -> args.get(0) instanceof Value.Numeric
                                ? fromEpoch(args.get(0), 1000)
                                : count(args, 1000));
            case "epoch_us" -> Scalar.of(1, args -> count(args, 1));
            case "make_timestamp_ms" -> Scalar.of(1, args -> fromEpoch(args.get(0), 1000));
            case "make_timestamp" -> Scalar.of(1, args -> fromEpoch(args.get(0), 1));
            case "date_part", "datepart" ->
                Scalar.of(2, args -> part(word(args), args.get(1), args.context()))
                        .triedOnLast(EPOCH);
            case "date_trunc", "datetrunc" ->
                Scalar.of(2, args -> truncated(timestamp(args, 1), unit(args))).triedOnLast(EPOCH);
            case "date_diff", "datediff" ->
                Scalar.of(3, TimeFunctions::difference).triedOnLast(EPOCH);
            case "time_bucket" -> Scalar.of(2, TimeFunctions::bucket).triedOnLast(EPOCH);
            case "strftime" ->
                Scalar.of(2, args -> TimeFormat.format(timestamp(args, 0), args.text(1), args.context()))
                        .triedOn(EPOCH);
            case "epoch",
                    "year",
                    "quarter",
                    "month",
                    "week",
                    "day",
                    "hour",
                    "minute",
                    "second",
                    "millisecond",
                    "microsecond",
                    "dayofweek",
                    "isodow",
                    "dayofyear" -> Scalar.of(1, args -> part(name, args.get(0), args.context()));
            default -> null;
        };
    }

    static Value.Timestamp truncated(Value.Timestamp time, Unit unit) {
        return floor(time, new Value.Interval(unit.months(), unit.days(), unit.micros()));
    }

    private static Value.Timestamp timestamp(Args args, int index) {
        args.spend(CALENDAR_STEPS);
        return Times.timestamp(args.get(index), args.context());
    }

    private static String word(Args args) {
        return args.text(0).toLowerCase(Locale.ROOT);
    }

    private static Unit unit(Args args) {
        Unit unit = Unit.named(word(args));
        if (unit == null) {
            throw InvalidValue.expected("a unit such as 'hour' or 'day'", args.get(0));
        }
        return unit;
    }

    /** Seconds and milliseconds may have a fraction. */
    private static Value intervalOf(Args args, Unit unit) {
        Value.Interval one = new Value.Interval(unit.months(), unit.days(), unit.micros());
        boolean fractional = args.get(0) instanceof Value.Real && (unit == Unit.SECOND || unit == Unit.MILLISECOND);
        return fractional ? Times.scaled(one, args.real(0)) : Times.times(one, args.integer(0));
    }

    private static Value fromEpoch(Value count, long unitMicros) {
        double micros = Args.real(count) * (double) unitMicros;
        if (Math.abs(micros) > 0x1p62) {
            throw Times.outOfRange();
        }
        return Times.timestamp(
                count instanceof Value.Int whole ? whole.value() * unitMicros : (long) Math.rint(micros));
    }

    private static Value count(Args args, long unitMicros) {
        return new Value.Int(Times.micros(time(args.get(0), args.context())) / unitMicros);
    }

    private static Value time(Value value, Context context) {
        return Times.read(value, context) instanceof Value.Interval interval
                ? interval
                : Times.timestamp(value, context);
    }

    private static Value part(String name, Value value, Context context) {
        context.spend(CALENDAR_STEPS);
        Value time = time(value, context);
        Unit unit = Unit.named(name);
        if (name.equals("epoch")) {
            // DuckDB gives each whole year of an interval 365.25 days.
            long extra = time instanceof Value.Interval interval
                    ? interval.months() / 12 * (21 * Times.MICROS_PER_DAY / 4)
                    : 0;
            return new Value.Real((double) (Times.micros(time) + extra) / Times.MICROS_PER_SECOND);
        } else if (time instanceof Value.Interval interval && unit != null && unit != Unit.WEEK) {
            return new Value.Int(part(unit, interval));
        }
        Value.Timestamp instant = Times.timestamp(time, context);
        LocalDate day = Times.local(instant).toLocalDate();
        if (unit != null) {
            return new Value.Int(part(unit, day, Math.floorMod(instant.micros(), Times.MICROS_PER_DAY)));
        }
        return new Value.Int(
                switch (name) {
                    case "dow", "dayofweek" -> day.getDayOfWeek().getValue() % 7;
                    case "isodow" -> day.getDayOfWeek().getValue();
                    case "doy", "dayofyear" -> day.getDayOfYear();
                    default ->
                        throw InvalidValue.expected("a part such as 'hour', 'dow' or 'epoch'", new Value.Text(name));
                });
    }

    private static long part(Unit unit, LocalDate day, long micros) {
        return switch (unit) {
            case YEAR -> day.getYear();
            case QUARTER -> day.get(IsoFields.QUARTER_OF_YEAR);
            case MONTH -> day.getMonthValue();
            case WEEK -> day.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR);
            case DAY -> day.getDayOfMonth();
            default -> clockPart(unit, micros);
        };
    }

    private static long part(Unit unit, Value.Interval interval) {
        return switch (unit) {
            case YEAR -> interval.months() / 12;
            case QUARTER -> interval.months() % 12 / 3 + 1;
            case MONTH -> interval.months() % 12;
            case DAY -> interval.days();
            default -> clockPart(unit, interval.micros());
        };
    }

    /** Milliseconds and microseconds include the seconds. */
    private static long clockPart(Unit unit, long micros) {
        return switch (unit) {
            case HOUR -> micros / unit.micros();
            case MINUTE -> micros % Unit.HOUR.micros() / unit.micros();
            default -> micros % Unit.MINUTE.micros() / unit.micros();
        };
    }

    /** How many boundaries of the unit lie between the two, except that weeks are whole runs of seven days. */
    private static Value difference(Args args) {
        Unit unit = unit(args);
        Value.Timestamp from = timestamp(args, 1);
        Value.Timestamp to = timestamp(args, 2);
        if (unit.months() > 0) {
            return new Value.Int(month(to) / unit.months() - month(from) / unit.months());
        }
        long width = unit.days() > 0 ? Times.MICROS_PER_DAY : unit.micros();
        return new Value.Int(
                (Math.floorDiv(to.micros(), width) - Math.floorDiv(from.micros(), width)) / Math.max(1, unit.days()));
    }

    private static Value bucket(Args args) {
        Value.Interval width = Times.interval(args.get(0), args.context());
        if (width.totalMicros() <= 0 || (width.months() != 0 && (width.days() != 0 || width.micros() != 0))) {
            throw new InvalidValue("a bucket's width must be positive, and either whole months or none");
        }
        return floor(timestamp(args, 1), width);
    }

    private static Value.Timestamp floor(Value.Timestamp time, Value.Interval width) {
        if (width.months() > 0) {
            long past = Math.floorMod(month(time) - 12L * ORIGIN.getYear(), width.months());
            return Times.startOf(
                    Times.local(time).toLocalDate().withDayOfMonth(1).minusMonths(past));
        }
        long origin = ORIGIN.toEpochDay() * Times.MICROS_PER_DAY;
        return Times.timestamp(time.micros() - Math.floorMod(time.micros() - origin, width.totalMicros()));
    }

    private static long month(Value.Timestamp time) {
        return Times.local(time).getLong(ChronoField.PROLEPTIC_MONTH);
    }
}
