package dev.orrery.sql;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import tools.jackson.core.io.NumberOutput;

/** Numbers to and from the way they are written. */
final class Spelling {
    /** Longer runs of digits are no number that a double could tell apart, and are slow to convert. */
    static final int MAX_LENGTH = 400;

    private static final int SAFE_LONG_LENGTH = 18;
    private static final int SAFE_DOUBLE_DIGITS = 15;

    private Spelling() {}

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
    static Value number(String text) {
        boolean whole = digitsEnd(text, text.startsWith("-") ? 1 : 0) == text.length() && !text.equals("-0");
        if (whole && (text.length() <= SAFE_LONG_LENGTH || new BigInteger(text).bitLength() < Long.SIZE)) {
            return new Value.Int(Long.parseLong(text));
        }
        double value = Double.parseDouble(text);
        return new Value.Real(value, text.equals(shortest(value)) ? null : text);
    }

    /** The fewest digits that read back as the value, laid out as DuckDB does. */
    static String shortest(double value) {
        String plain = Double.toString(value);
        if (!Double.isFinite(value) || (plain.length() <= SAFE_DOUBLE_DIGITS && plain.indexOf('E') < 0)) {
            return plain;
        }
        // Before JDK 19, Double.toString can give more digits than it needs, and hosts must agree.
        String scientific = NumberOutput.toString(value, true);
        int mark = scientific.indexOf('E');
        if (mark < 0) {
            return scientific;
        }
        int exponent = Integer.parseInt(scientific.substring(mark + 1));
        if (exponent >= -4 && exponent < 16) {
            BigDecimal number = new BigDecimal(scientific).stripTrailingZeros();
            return number.setScale(Math.max(1, number.scale()), RoundingMode.UNNECESSARY)
                    .toPlainString();
        }
        return scientific.substring(0, scientific.startsWith(".0E", mark - 2) ? mark - 2 : mark)
                + (exponent < 0 ? "e-" : "e+")
                + (Math.abs(exponent) < 10 ? "0" : "")
                + Math.abs(exponent);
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
