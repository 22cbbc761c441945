package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.base.ByteWriter;
import dev.orrery.sql.ValueCodec;
import java.math.BigDecimal;
import java.util.List;

/**
 * Total orders over all values, from coarse to fine. States sort and choose by them, which is what makes an answer
 * independent of the order in which they merged.
 */
public final class Order {
    /** The types, in the order in which they rank when mixed, whichever way the sort runs. */
    public enum Rank {
        NUMBER(0, "a number"),
        TEXT(1, "text"),
        BOOLEAN(2, "a boolean"),
        TIMESTAMP(3, "a timestamp"),
        INTERVAL(4, "an interval"),
        LIST(5, "a list"),
        OBJECT(6, "an object"),
        NULL(7, "NULL");

        /** Every code is less than this, also in later versions. */
        public static final int CODES = 32;

        private final int code;
        private final String noun;

        Rank(int code, String noun) {
            this.code = code;
            this.noun = noun;
        }

        /** The number by which it travels. */
        public int code() {
            return code;
        }

        public String noun() {
            return noun;
        }

        public static Rank of(Value value) {
            if (value instanceof Value.Numeric) {
                return NUMBER;
            } else if (value instanceof Value.Text) {
                return TEXT;
            } else if (value instanceof Value.Bool) {
                return BOOLEAN;
            } else if (value instanceof Value.Array) {
                return LIST;
            } else if (value instanceof Value.Timestamp) {
                return TIMESTAMP;
            } else if (value instanceof Value.Interval) {
                return INTERVAL;
            }
            return value instanceof Value.Obj ? OBJECT : NULL;
        }
    }

    private Order() {}

    /** SQL's order, in which 1.10 equals 1.1. */
    static int byValue(Value left, Value right) {
        return compare(left, right, false);
    }

    /** The order of a key of ORDER BY. */
    public static int directed(Value left, Value right, boolean descending, boolean nullsFirst) {
        int order = byValue(left, right);
        if (left.isNull() || right.isNull()) {
            return nullsFirst ? -order : order;
        }
        return descending && Rank.of(left) == Rank.of(right) ? -order : order;
    }

    /** The order of GROUP BY and DISTINCT, which takes 1 and 1.0 as one, but not the versions 1.1 and 1.10. */
    public static int byIdentity(Value left, Value right) {
        return compare(left, right, true);
    }

    /** Breaks ties between equal values by their spelling, shorter first. It is 0 only if they print the same. */
    public static int byLook(Value left, Value right) {
        if (left.nesting() == 0 && left.equals(right)) {
            return 0;
        }
        String first = left.toJson();
        String second = right.toJson();
        return first.length() == second.length() ? first.compareTo(second) : first.length() - second.length();
    }

    /** Writes the same bytes for all that {@link #byIdentity} ties with this value. */
    public static void writeIdentity(Value value, ByteWriter out) {
        if (value instanceof Value.Real real && tellingSpelling(real).isEmpty()) {
            ValueCodec.write(
                    isLong(real.value()) ? new Value.Int((long) real.value()) : new Value.Real(real.value()),
                    out.u8(0));
        } else if (value instanceof Value.Array array) {
            out.u8(1).list(array.items(), Order::writeIdentity);
        } else if (value instanceof Value.Obj object) {
            out.u8(2).list(object.sortedEntries(), Order::writeIdentity);
        } else if (value instanceof Value.Interval interval) {
            out.u8(3).signed(interval.totalMicros());
        } else {
            ValueCodec.write(value, out.u8(0));
        }
    }

    /** Text in the order of its code points, as its UTF-8 bytes would sort. */
    public static int text(String left, String right) {
        int common = Math.min(left.length(), right.length());
        for (int i = 0; i < common; i++) {
            if (left.charAt(i) != right.charAt(i)) {
                return left.codePointAt(i) - right.codePointAt(i);
            }
        }
        return left.length() - right.length();
    }

    static boolean isLong(double value) {
        return value == Math.rint(value) && value >= -0x1p63 && value < 0x1p63;
    }

    private static int compare(Value left, Value right, boolean spelled) {
        if (left instanceof Value.Int first && right instanceof Value.Int second) {
            return Long.compare(first.value(), second.value());
        } else if (left instanceof Value.Text first && right instanceof Value.Text second) {
            return isShortAscii(first) ? first.value().compareTo(second.value()) : text(first.value(), second.value());
        } else if (left instanceof Value.Numeric first && right instanceof Value.Numeric second) {
            int order = numbers(first, second);
            return order == 0 && spelled ? tellingSpelling(first).compareTo(tellingSpelling(second)) : order;
        } else if (left instanceof Value.Bool first && right instanceof Value.Bool second) {
            return first.compareTo(second);
        } else if (left instanceof Value.Array first && right instanceof Value.Array second) {
            return lists(first.items(), second.items(), spelled);
        } else if (left instanceof Value.Obj first && right instanceof Value.Obj second) {
            return lists(first.sortedEntries(), second.sortedEntries(), spelled);
        }
        return timesOrRanks(left, right);
    }

    /**
     * Whether text is short and all ASCII, judged from its encoded size: a tag, a length and one byte per character.
     * Comparing UTF-16 units with such text gives code point order.
     */
    private static boolean isShortAscii(Value.Text text) {
        return text.sizeBytes() == 2 + text.value().length();
    }

    private static int timesOrRanks(Value left, Value right) {
        int order = Rank.of(left).compareTo(Rank.of(right));
        return order == 0 && Times.isTime(left) ? Long.compare(Times.micros(left), Times.micros(right)) : order;
    }

    private static int numbers(Value.Numeric left, Value.Numeric right) {
        // Adding zero turns -0.0 into 0.0.
        int order = Double.compare(left.doubleValue() + 0.0, right.doubleValue() + 0.0);
        if (order != 0 || Math.abs(left.doubleValue()) < 0x1p53 || !Double.isFinite(left.doubleValue())) {
            return order;
        }
        String first = digits(left);
        String second = digits(right);
        if (first.isEmpty() != second.isEmpty()) {
            return exact(left, first).compareTo(exact(right, second));
        }
        // Both round to the same double, so they have the same sign.
        int size = first.length() == second.length() ? first.compareTo(second) : first.length() - second.length();
        return left.doubleValue() < 0 ? -size : size;
    }

    /** The digits of an integer that is too large for its double to hold exactly, or empty if the double is exact. */
    private static String digits(Value.Numeric number) {
        return number instanceof Value.Int ? number.display() : tellingSpelling(number);
    }

    private static BigDecimal exact(Value.Numeric number, String digits) {
        return digits.isEmpty() ? new BigDecimal(number.doubleValue()) : new BigDecimal(digits);
    }

    /** The spelling, if it may be what tells two things apart: a version such as 1.10, or an id too long for 64 bits. */
    private static String tellingSpelling(Value.Numeric number) {
        String spelling = number instanceof Value.Real real ? real.spelling() : null;
        if (spelling == null || spelling.contains("e") || spelling.contains("E") || spelling.equals("-0")) {
            return "";
        }
        boolean whole = number.doubleValue() == Math.rint(number.doubleValue());
        return !spelling.contains(".") || (spelling.endsWith("0") && !whole) ? spelling : "";
    }

    private static int lists(List<Value> left, List<Value> right, boolean spelled) {
        int common = Math.min(left.size(), right.size());
        for (int i = 0; i < common; i++) {
            int order = compare(left.get(i), right.get(i), spelled);
            if (order != 0) {
                return order;
            }
        }
        return left.size() - right.size();
    }
}
