package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import java.time.LocalDateTime;
import java.time.temporal.ChronoField;
import java.util.Locale;

/** strftime, in English. */
final class TimeFormat {
    private static final int FIELD_STEPS = 64;

    private TimeFormat() {}

    static Value format(Value.Timestamp timestamp, String format, Context context) {
        LocalDateTime time = Times.local(timestamp);
        StringBuilder out = new StringBuilder();
        int next = 0;
        while (next < format.length()) {
            char unit = format.charAt(next++);
            if (unit == '%') {
                context.spend(FIELD_STEPS);
                out.append(field(next < format.length() ? format.charAt(next++) : ' ', time));
            } else {
                out.append(unit);
            }
        }
        return new Value.Text(out.toString());
    }

    private static String field(char code, LocalDateTime time) {
        return switch (code) {
            case 'Y' -> padded(time.getYear(), 4);
            case 'y' -> padded(time.getYear() % 100, 2);
            case 'm' -> padded(time.getMonthValue(), 2);
            case 'd' -> padded(time.getDayOfMonth(), 2);
            case 'j' -> padded(time.getDayOfYear(), 3);
            case 'H' -> padded(time.getHour(), 2);
            case 'I' -> padded(time.get(ChronoField.CLOCK_HOUR_OF_AMPM), 2);
            case 'p' -> time.getHour() < 12 ? "AM" : "PM";
            case 'M' -> padded(time.getMinute(), 2);
            case 'S' -> padded(time.getSecond(), 2);
            case 'g' -> padded(time.get(ChronoField.MILLI_OF_SECOND), 3);
            case 'f' -> padded(time.get(ChronoField.MICRO_OF_SECOND), 6);
            case 'A' -> capitalized(time.getDayOfWeek());
            case 'a' -> capitalized(time.getDayOfWeek()).substring(0, 3);
            case 'B' -> capitalized(time.getMonth());
            case 'b' -> capitalized(time.getMonth()).substring(0, 3);
            case '%' -> "%";
            default -> throw new InvalidValue("in a format, % is followed by one of Y y m d j H I p M S g f A a B b %");
        };
    }

    private static String padded(int number, int width) {
        String digits = Integer.toString(number);
        return "0".repeat(width - digits.length()) + digits;
    }

    private static String capitalized(Enum<?> word) {
        return word.name().charAt(0) + word.name().substring(1).toLowerCase(Locale.ROOT);
    }
}
