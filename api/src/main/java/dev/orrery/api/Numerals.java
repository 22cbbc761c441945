package dev.orrery.api;

import java.math.BigInteger;
import tools.jackson.core.io.NumberOutput;

/** Numbers to and from the way they are written. */
final class Numerals {
    /** Longer runs of digits are no number that a double could tell apart, and are slow to convert. */
    static final int MAX_LENGTH = 400;

    private static final int SAFE_LONG_LENGTH = 18;
    private static final int MAX_LONG_LENGTH = 20;

    private Numerals() {}

    /** Whether the text is a number by JSON's grammar. */
    static boolean isNumber(String text) {
        int start = text.startsWith("-") ? 1 : 0;
        int end = digitsEnd(text, start);
        if (text.length() > MAX_LENGTH || end < 0 || (end - start > 1 && text.charAt(start) == '0')) {
            return false;
        }
        if (text.startsWith(".", end)) {
            end = digitsEnd(text, end + 1);
        }
        if (text.startsWith("e", end) || text.startsWith("E", end)) {
            boolean signed = text.startsWith("+", end + 1) || text.startsWith("-", end + 1);
            end = digitsEnd(text, end + (signed ? 2 : 1));
        }
        return end == text.length();
    }

    /** The value of text that {@link #isNumber} accepts. */
    static Value.Numeric number(String text) {
        boolean whole = digitsEnd(text, text.startsWith("-") ? 1 : 0) == text.length() && !text.equals("-0");
        if (whole && isLong(text)) {
            return new Value.Int(Long.parseLong(text));
        }
        double value = Double.parseDouble(text);
        return new Value.Real(value, text.equals(shortest(value)) ? null : text);
    }

    private static boolean isLong(String digits) {
        return digits.length() <= SAFE_LONG_LENGTH
                || (digits.length() <= MAX_LONG_LENGTH && new BigInteger(digits).bitLength() < Long.SIZE);
    }

    /** The fewest digits that read back as the value, laid out as DuckDB does. */
    static String shortest(double value) {
        double size = Math.abs(value);
        if (!Double.isFinite(value)
                || size == 0
                || (size >= 1e-3 && size < 1e7 && Math.rint(size * 1e3) / 1e3 == size)) {
            return Double.toString(value);
        }
        // Before JDK 19, Double.toString is slow on other values and can give more digits than it needs.
        String scientific = NumberOutput.toString(value, true);
        int mark = scientific.indexOf('E');
        if (mark < 0) {
            return scientific;
        }
        int exponent = Integer.parseInt(scientific, mark + 1, scientific.length(), 10);
        int end = scientific.startsWith(".0E", mark - 2) ? mark - 2 : mark;
        StringBuilder out = new StringBuilder(32).append(scientific, 0, end);
        if (exponent >= -4 && exponent < 16) {
            return plain(out, exponent);
        }
        return out.append(exponent < 0 ? "e-" : "e+")
                .append(Math.abs(exponent) < 10 ? "0" : "")
                .append(Math.abs(exponent))
                .toString();
    }

    /** Moves the point of a number that has one digit before it. */
    private static String plain(StringBuilder number, int exponent) {
        int first = number.charAt(0) == '-' ? 1 : 0;
        if (number.length() > first + 1) {
            number.deleteCharAt(first + 1);
        }
        if (exponent < 0) {
            return number.insert(first, "0." + "0".repeat(-exponent - 1)).toString();
        }
        int point = first + 1 + exponent;
        return number.append("0".repeat(Math.max(0, point + 1 - number.length())))
                .insert(point, '.')
                .toString();
    }

    /** Where the digits that begin at {@code start} end, or -1 if there are none. */
    private static int digitsEnd(String text, int start) {
        int end = start;
        while (end < text.length() && text.charAt(end) >= '0' && text.charAt(end) <= '9') {
            end++;
        }
        return end == start ? -1 : end;
    }
}
