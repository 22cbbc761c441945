package dev.orrery.api;

import java.time.Instant;
import java.time.LocalDate;
import java.time.YearMonth;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Timestamps from text and from instants. */
final class Timestamps {
    /** The years 1 to 9999, which ISO 8601 writes in four digits. */
    static final long MIN_MICROS = -62_135_596_800_000_000L;

    static final long MAX_MICROS = 253_402_300_799_999_999L;

    private static final long MICROS_PER_SECOND = 1_000_000;
    private static final int DATE_LENGTH = 10;
    private static final int MAX_LENGTH = 48;
    private static final Pattern ISO = Pattern.compile("(?i)(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)"
            + "(?:[T ]([01]?\\d|2[0-3]):([0-5]\\d)(?::([0-5]\\d)(?:[.,](\\d{1,6})\\d*)?)?"
            + " ?(?:Z|UTC|GMT|([+-])([01]\\d)(?::?([0-5]\\d))?(?: UTC)?)?)?");

    private Timestamps() {}

    static Value.Timestamp of(Instant instant) {
        // Clamped only so that the product cannot overflow before the range is checked.
        long seconds = Math.max(-(1L << 40), Math.min(1L << 40, instant.getEpochSecond()));
        return new Value.Timestamp(seconds * MICROS_PER_SECOND + instant.getNano() / 1000);
    }

    static Value.@Nullable Timestamp parse(String text) {
        if (text.length() > MAX_LENGTH || text.length() < DATE_LENGTH - 2) {
            return null;
        }
        Matcher match = ISO.matcher(text.strip());
        if (!match.matches()) {
            return null;
        }
        int month = field(match, 2);
        int day = field(match, 3);
        if (month < 1
                || month > 12
                || day < 1
                || day > YearMonth.of(field(match, 1), month).lengthOfMonth()) {
            return null;
        }
        int offset = (60 * field(match, 9) + field(match, 10)) * ("-".equals(match.group(8)) ? -1 : 1);
        long minutes = (LocalDate.of(field(match, 1), month, day).toEpochDay() * 24 + field(match, 4)) * 60
                + field(match, 5)
                - offset;
        String fraction = match.group(7) == null ? "0" : (match.group(7) + "00000").substring(0, 6);
        long micros = (60 * minutes + field(match, 6)) * MICROS_PER_SECOND + Integer.parseInt(fraction);
        return micros < MIN_MICROS || micros > MAX_MICROS ? null : new Value.Timestamp(micros);
    }

    private static int field(Matcher match, int group) {
        return match.start(group) < 0 ? 0 : Integer.parseInt(match.group(group));
    }
}
