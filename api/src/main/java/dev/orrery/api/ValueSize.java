package dev.orrery.api;

import static dev.orrery.api.internal.ValueLayout.MAX_NESTING;
import static dev.orrery.api.internal.ValueLayout.isSmall;
import static dev.orrery.api.internal.ValueLayout.powerOfTen;
import static dev.orrery.api.internal.ValueLayout.scale;
import static dev.orrery.api.internal.ValueLayout.signedSize;
import static dev.orrery.api.internal.ValueLayout.textSize;
import static dev.orrery.api.internal.ValueLayout.varintSize;

import java.util.Collection;

/** Measures values, so that limits can be checked without encoding them. */
final class ValueSize {
    private ValueSize() {}

    static int scalarSize(Value value) {
        if (value instanceof Value.Int integer && !isSmall(integer.value())) {
            return 1 + signedSize(integer.value());
        } else if (value instanceof Value.Real real) {
            String spelling = real.spelling();
            if (spelling != null) {
                return 1 + textSize(spelling);
            }
            int scale = scale(real.value());
            return 1 + (scale < 0 ? Double.BYTES : signedSize(Math.round(real.value() * powerOfTen(scale))));
        } else if (value instanceof Value.Timestamp time) {
            return 1 + signedSize(time.micros());
        } else if (value instanceof Value.Interval interval) {
            return 1 + signedSize(interval.months()) + signedSize(interval.days()) + signedSize(interval.micros());
        }
        return 1;
    }

    static int containerSize(Collection<String> keys, Collection<Value> values) {
        long size = 1L + varintSize(values.size());
        for (String key : keys) {
            size += textSize(key);
        }
        for (Value value : values) {
            size += value.sizeBytes();
        }
        return (int) Math.min(size, Integer.MAX_VALUE);
    }

    static int nestingAround(Collection<Value> values) {
        int deepest = 0;
        for (Value value : values) {
            deepest = Math.max(deepest, value.nesting());
        }
        if (deepest == MAX_NESTING) {
            throw new IllegalArgumentException("lists and objects nest deeper than the limit of " + MAX_NESTING);
        }
        return deepest + 1;
    }
}
