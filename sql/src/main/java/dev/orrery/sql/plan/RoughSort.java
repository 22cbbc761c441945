package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/**
 * Sorts rows approximately, by a few bits of each key packed into a long, which is far faster than comparing values. An
 * exact sort must follow, and then has little to do. Rows with equal keys keep their order.
 */
final class RoughSort {
    private static final int MIN_ROWS = 64;
    private static final int CHARACTER_BITS = 7;

    private RoughSort() {}

    static <T> List<T> of(List<T> rows, Function<T, Value> key) {
        if (rows.size() < MIN_ROWS) {
            return rows;
        }
        int shared = sharedPrefix(rows, key);
        long positionMask = -1L >>> Long.numberOfLeadingZeros(rows.size());
        long[] packed = new long[rows.size()];
        Arrays.setAll(packed, i -> (bits(key.apply(rows.get(i)), shared) & ~positionMask) | i);
        Arrays.sort(packed);
        List<T> sorted = new ArrayList<>(rows.size());
        for (long each : packed) {
            sorted.add(rows.get((int) (each & positionMask)));
        }
        return sorted;
    }

    /** The length of the prefix that all text keys share. It is skipped, since it does not affect their order. */
    private static <T> int sharedPrefix(List<T> rows, Function<T, Value> key) {
        String first = key.apply(rows.get(0)) instanceof Value.Text text ? text.value() : "";
        int shared = first.length();
        for (T row : rows) {
            if (key.apply(row) instanceof Value.Text text) {
                int same = 0;
                while (same < Math.min(shared, text.value().length())
                        && first.charAt(same) == text.value().charAt(same)) {
                    same++;
                }
                shared = same;
            }
        }
        return shared;
    }

    /** Bits that sort as the key does, most significant first. */
    private static long bits(Value key, int skipped) {
        if (key instanceof Value.Numeric number) {
            // Adding zero turns -0.0 into 0.0, and the flip makes negative doubles order as longs.
            long bits = Double.doubleToLongBits(number.doubleValue() + 0.0);
            return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
        } else if (key instanceof Value.Text text) {
            long bits = 0;
            for (int i = skipped; i < skipped + Long.SIZE / CHARACTER_BITS; i++) {
                bits = bits << CHARACTER_BITS
                        | (i < text.value().length() ? Math.min(text.value().charAt(i), Byte.MAX_VALUE) : 0);
            }
            return bits;
        }
        return Long.MAX_VALUE;
    }
}
