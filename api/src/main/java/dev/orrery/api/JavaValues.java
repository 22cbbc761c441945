package dev.orrery.api;

import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalAmount;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Values to and from plain Java objects. */
final class JavaValues {
    private JavaValues() {}

    static Value from(@Nullable Object object, int depth) {
        if (object == null) {
            return Value.NULL;
        } else if (object instanceof Value value) {
            return value;
        } else if (object instanceof Boolean bool) {
            return Value.Bool.of(bool);
        } else if (object instanceof CharSequence text) {
            return new Value.Text(text.toString());
        } else if (object instanceof Number number) {
            return number(number);
        } else if (object instanceof Temporal || object instanceof TemporalAmount) {
            return time(object);
        } else if (depth == Value.MAX_NESTING) {
            throw new IllegalArgumentException("lists and maps nest deeper than the limit of " + Value.MAX_NESTING);
        } else if (object instanceof Collection<?> collection) {
            List<Value> items = new ArrayList<>();
            for (Object item : collection) {
                items.add(from(item, depth + 1));
            }
            return new Value.Array(items);
        } else if (object instanceof Map<?, ?> map) {
            return object(map, depth);
        }
        throw unsupported(object);
    }

    private static Value object(Map<?, ?> map, int depth) {
        Map<String, Value> fields = new LinkedHashMap<>();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            if (!(entry.getKey() instanceof CharSequence key)) {
                throw new IllegalArgumentException("a map's keys must be text, but one is " + entry.getKey());
            }
            fields.put(key.toString(), from(entry.getValue(), depth + 1));
        }
        return new Value.Obj(fields);
    }

    private static Value time(Object object) {
        if (object instanceof Instant || object instanceof OffsetDateTime || object instanceof ZonedDateTime) {
            return Timestamps.of(Instant.from((Temporal) object));
        } else if (object instanceof Duration duration) {
            return Intervals.of(duration);
        } else if (object instanceof Period period) {
            return Intervals.of(period);
        }
        throw unsupported(object);
    }

    private static Value number(Number number) {
        if (number instanceof Long || number instanceof Integer || number instanceof Short || number instanceof Byte) {
            return new Value.Int(number.longValue());
        } else if (number instanceof Double) {
            return new Value.Real(number.doubleValue());
        } else if (number instanceof Float) {
            // Widening would turn 0.1f into 0.10000000149011612.
            return new Value.Real(Double.parseDouble(number.toString()));
        } else if (Numerals.isNumber(number.toString())) {
            return Numerals.number(number.toString());
        }
        throw unsupported(number);
    }

    private static IllegalArgumentException unsupported(Object object) {
        return new IllegalArgumentException("a " + object.getClass().getTypeName()
                + " cannot be a value: use a boolean, a number, text, an Instant, a Duration, a collection or a map");
    }

    static @Nullable Object to(Value value) {
        if (value instanceof Value.Bool bool) {
            return bool.value();
        } else if (value instanceof Value.Int integer) {
            return integer.value();
        } else if (value instanceof Value.Real real) {
            return real.value();
        } else if (value instanceof Value.Text text) {
            return text.value();
        } else if (value instanceof Value.Timestamp time) {
            return time.toInstant();
        } else if (value instanceof Value.Interval interval) {
            return Duration.of(interval.totalMicros(), ChronoUnit.MICROS);
        } else if (value instanceof Value.Array array) {
            List<@Nullable Object> items = new ArrayList<>();
            for (Value item : array.items()) {
                items.add(to(item));
            }
            return Collections.unmodifiableList(items);
        } else if (value instanceof Value.Obj object) {
            Map<String, @Nullable Object> fields = new LinkedHashMap<>();
            for (Map.Entry<String, Value> field : object.fields().entrySet()) {
                fields.put(field.getKey(), to(field.getValue()));
            }
            return Collections.unmodifiableMap(fields);
        }
        return null;
    }
}
