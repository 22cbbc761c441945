package dev.orrery.daemon.text;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses durations such as {@code 500ms} or {@code 2h}. */
public final class Durations {
    private static final Map<String, Long> UNIT_MILLIS =
            Map.of("ms", 1L, "s", 1_000L, "m", 60_000L, "h", 3_600_000L, "d", 86_400_000L);

    private Durations() {}

    /** Only zero may go without a unit. */
    public static Duration parse(String option, String text) {
        if (text.equals("0")) {
            return Duration.ZERO;
        }
        Matcher parts = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,9})?) ?([a-z]+)").matcher(text);
        Long unit = parts.matches() ? UNIT_MILLIS.get(parts.group(2)) : null;
        if (unit == null) {
            throw new OrreryException(
                    BAD_INPUT, option + " '" + text + "' is not a time such as 500ms, 90s, 15m, 2h or 1d");
        }
        return Duration.ofMillis(new BigDecimal(parts.group(1))
                .multiply(BigDecimal.valueOf(unit))
                .longValue());
    }
}
