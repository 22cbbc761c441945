package dev.orrery.api;

import dev.orrery.api.internal.Unit;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.Period;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Intervals to and from text: ISO 8601's {@code P1DT2H}, or DuckDB's {@code 1 day 2 hours} and {@code 1 day 02:00:00}. */
final class Intervals {
    static final long MICROS_PER_DAY = 86_400_000_000L;
    static final int DAYS_PER_MONTH = 30;

    /** Each part may reach about 50,000 years, so that no sum of the parts of two intervals overflows. */
    private static final long MAX_DAYS = 18_000_000;

    private static final int MAX_LENGTH = 100;
    private static final BigDecimal FAR = BigDecimal.valueOf(1L << 62);
    private static final String NUMBER = "(-?\\d{1,19}(?:\\.\\d{1,9})?)";
    private static final Pattern ISO =
            Pattern.compile("P(?=.)(?:#Y)?(?:#M)?(?:#W)?(?:#D)?(?:T(?=.)(?:#H)?(?:#M)?(?:#S)?)?".replace("#", NUMBER));
    private static final List<String> ISO_UNITS = List.of("year", "month", "week", "day", "hour", "minute", "second");
    private static final Pattern TERM =
            Pattern.compile(" *(?:(-?)(\\d{1,9}):(\\d\\d)(?::(\\d\\d(?:\\.\\d{1,9})?))?|" + NUMBER + " *([a-z]+))");

    private long months;
    private long days;
    private long micros;

    private Intervals() {}

    static Value.@Nullable Interval parse(String text) {
        if (text.length() > MAX_LENGTH || text.isBlank()) {
            return null;
        }
        Intervals sum = new Intervals();
        boolean read = text.startsWith("P")
                ? sum.addIso(text)
                : sum.addTerms(text.strip().toLowerCase(Locale.ROOT));
        return read ? new Value.Interval((int) sum.months, (int) sum.days, sum.micros) : null;
    }

    static boolean fits(long months, long days, long micros) {
        return within(months, MAX_DAYS / DAYS_PER_MONTH)
                && within(days, MAX_DAYS)
                && within(micros, MAX_DAYS * MICROS_PER_DAY);
    }

    static Value.Interval of(Duration duration) {
        long days = duration.toDays();
        return new Value.Interval(0, clamped(days), duration.minusDays(days).toNanos() / 1000);
    }

    static Value.Interval of(Period period) {
        return new Value.Interval(clamped(period.toTotalMonths()), clamped(period.get(ChronoUnit.DAYS)), 0);
    }

    /** What does not fit in an int stays too large for an interval. */
    private static int clamped(long count) {
        return (int) Math.max(Integer.MIN_VALUE, Math.min(Integer.MAX_VALUE, count));
    }

    static String write(Value.Interval interval) {
        String time = Duration.of(interval.micros(), ChronoUnit.MICROS).toString();
        if (interval.months() == 0 && interval.days() == 0) {
            return time;
        }
        Period date = Period.of(0, interval.months(), interval.days()).normalized();
        return date + (interval.micros() == 0 ? "" : time.substring(1));
    }

    private static boolean within(long value, long limit) {
        return value >= -limit && value <= limit;
    }

    private boolean addIso(String text) {
        Matcher match = ISO.matcher(text);
        boolean read = match.matches();
        for (int i = 0; read && i < ISO_UNITS.size(); i++) {
            read = match.group(i + 1) == null || add(match.group(i + 1), ISO_UNITS.get(i));
        }
        return read;
    }

    private boolean addTerms(String text) {
        Matcher term = TERM.matcher(text);
        for (int at = 0; at < text.length(); at = term.end()) {
            if (!term.region(at, text.length()).lookingAt()) {
                return false;
            } else if (term.group(5) == null) {
                String sign = term.group(1);
                if (!add(sign + term.group(2), "hour")
                        || !add(sign + term.group(3), "minute")
                        || !add(sign + Objects.requireNonNullElse(term.group(4), "0"), "second")) {
                    return false;
                }
            } else if (!add(term.group(5), term.group(6))) {
                return false;
            }
        }
        return true;
    }

    /** False if there is no such unit or the sum is too long. A fraction of a month becomes days, and of a day time. */
    private boolean add(String number, String unitName) {
        Unit unit = Unit.named(unitName);
        if (unit == null) {
            return false;
        }
        BigDecimal count = new BigDecimal(number);
        BigDecimal left = count.multiply(BigDecimal.valueOf(unit.months()));
        months += whole(left);
        left = (unit == Unit.MONTH || unit == Unit.QUARTER ? carried(left, DAYS_PER_MONTH) : BigDecimal.ZERO)
                .add(count.multiply(BigDecimal.valueOf(unit.days())));
        days += whole(left);
        left = (unit.months() > 0 ? BigDecimal.ZERO : carried(left, MICROS_PER_DAY))
                .add(count.multiply(BigDecimal.valueOf(unit.micros())));
        micros += whole(left);
        return fits(months, days, micros);
    }

    /** What is too large for an interval stays so, but cannot overflow a sum. */
    private static long whole(BigDecimal amount) {
        return amount.min(FAR).max(FAR.negate()).longValue();
    }

    private static BigDecimal carried(BigDecimal amount, long factor) {
        return amount.subtract(amount.setScale(0, RoundingMode.DOWN)).multiply(BigDecimal.valueOf(factor));
    }
}
