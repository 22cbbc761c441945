package dev.orrery.api;

import dev.orrery.api.internal.ValueLayout;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * An attribute or a cell of an answer. Values are immutable, and equal only if they also look the same: {@code 1},
 * {@code 1.0} and {@code 1.00} are three values, though SQL finds them equal.
 */
public sealed interface Value {
    Value NULL = new Null();

    /** How deep lists and objects may nest in what {@link #of} and {@link #fromJson} accept. */
    int MAX_NESTING = 64;

    /**
     * The value of a Boolean, a number, a CharSequence, a Collection, a Map with text keys, an Instant, an
     * OffsetDateTime, a ZonedDateTime, a Duration, a Period, a Value or null.
     *
     * @throws IllegalArgumentException for anything else
     */
    static Value of(@Nullable Object object) {
        return JavaValues.from(object, 0);
    }

    /**
     * Reads a cell of a file, or the right side of KEY=VALUE. JSON's numbers, true and false get their types, and the
     * rest is text.
     */
    static Value parse(String cell) {
        if (cell.equals("true") || cell.equals("false")) {
            return Bool.of(cell.equals("true"));
        }
        if (Numerals.isNumber(cell)) {
            Value number = Numerals.number(cell);
            // No double holds 12e4567, which is far more likely a short commit hash.
            if (!(number instanceof Real real) || Double.isFinite(real.value())) {
                return number;
            }
        }
        return new Text(cell);
    }

    /**
     * Reads one JSON value. Numbers keep their spelling.
     *
     * @throws IllegalArgumentException naming what is wrong with the text
     */
    static Value fromJson(String json) {
        return JsonReader.read(json);
    }

    /** A Boolean, Long, Double, String, Instant, Duration, List, Map or null. */
    default @Nullable Object toJava() {
        return JavaValues.to(this);
    }

    /**
     * Valid JSON. It has no NaN or infinity, so they become the strings "NaN", "Infinity" and "-Infinity". Times are
     * strings too.
     */
    default String toJson() {
        return JsonWriter.write(this);
    }

    /**
     * Text as it is, a number as it was spelled, a time in ISO 8601, NULL as {@code NULL} and the rest as JSON. Nothing
     * is escaped.
     */
    default String display() {
        return toString();
    }

    default boolean isNull() {
        return this instanceof Null;
    }

    /** The bytes that it takes on the wire, in constant time. */
    default int sizeBytes() {
        return ValueSize.scalarSize(this);
    }

    /** How many lists and objects deep this value goes: 0 if it is neither. */
    default int nesting() {
        return 0;
    }

    /** The absence of a value. */
    final class Null implements Value {
        private Null() {}

        @Override
        public String toString() {
            return "NULL";
        }
    }

    /** True or false. */
    enum Bool implements Value {
        FALSE,
        TRUE;

        public static Bool of(boolean value) {
            return value ? TRUE : FALSE;
        }

        public boolean value() {
            return this == TRUE;
        }

        @Override
        public String toString() {
            return Boolean.toString(value());
        }
    }

    /** An integer or a double. */
    sealed interface Numeric extends Value {
        double doubleValue();

        /** Reads a number by JSON's grammar, and keeps its spelling. Null if the text is something else. */
        static @Nullable Numeric parse(String text) {
            return Numerals.isNumber(text) ? Numerals.number(text) : null;
        }
    }

    /** A 64-bit integer. */
    record Int(long value) implements Numeric {
        @Override
        public double doubleValue() {
            return (double) value;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Int that && value == that.value;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(value);
        }

        @Override
        public String toString() {
            return Long.toString(value);
        }
    }

    /** A double, which remembers how it was written. */
    final class Real implements Numeric {
        private final double value;
        private final @Nullable String spelling;

        public Real(double value) {
            this(value, null);
        }

        Real(double value, @Nullable String spelling) {
            this.value = value;
            this.spelling = spelling;
        }

        public double value() {
            return value;
        }

        /** How it was written, if that is not how it would be printed. */
        public @Nullable String spelling() {
            return spelling;
        }

        @Override
        public double doubleValue() {
            return value;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Real that
                    && Double.compare(value, that.value) == 0
                    && Objects.equals(spelling, that.spelling);
        }

        @Override
        public int hashCode() {
            return Double.hashCode(value);
        }

        @Override
        public String toString() {
            return spelling == null ? Numerals.shortest(value) : spelling;
        }
    }

    /** Unicode text. Half a surrogate pair, which UTF-8 cannot carry, becomes U+FFFD. */
    final class Text implements Value {
        private final String value;
        private final int sizeBytes;

        public Text(String value) {
            int bytes = ValueLayout.utf8Length(value);
            this.value = bytes == value.length() ? value : ValueLayout.wellFormed(value);
            this.sizeBytes =
                    1 + ValueLayout.withLength(this.value.equals(value) ? bytes : ValueLayout.utf8Length(this.value));
        }

        /** For text that is known to be well formed. */
        public Text(String value, int utf8Length) {
            this.value = value;
            this.sizeBytes = 1 + ValueLayout.withLength(utf8Length);
        }

        public String value() {
            return value;
        }

        @Override
        public int sizeBytes() {
            return sizeBytes;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Text that && value.equals(that.value);
        }

        @Override
        public int hashCode() {
            return value.hashCode();
        }

        @Override
        public String toString() {
            return value;
        }
    }

    /** An instant in the years 1 to 9999, in microseconds since 1970 began in UTC. */
    record Timestamp(long micros) implements Value {
        public Timestamp {
            if (!fits(micros)) {
                throw new IllegalArgumentException("a timestamp must lie in the years 1 to 9999");
            }
        }

        public static boolean fits(long micros) {
            return micros >= Timestamps.MIN_MICROS && micros <= Timestamps.MAX_MICROS;
        }

        /** Reads ISO 8601 text, which is in UTC unless it has an offset. Null if the text is something else. */
        public static @Nullable Timestamp parse(String text) {
            return Timestamps.parse(text);
        }

        public Instant toInstant() {
            return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
        }

        @Override
        public String toString() {
            return toInstant().toString();
        }
    }

    /** A length of time. Its months have no fixed length until they are added to a timestamp. */
    record Interval(int months, int days, long micros) implements Value {
        public Interval {
            if (!fits(months, days, micros)) {
                throw new IllegalArgumentException("an interval must be shorter than 49,000 years");
            }
        }

        public static boolean fits(long months, long days, long micros) {
            return Intervals.fits(months, days, micros);
        }

        /** Reads text such as {@code PT5M} or {@code 5 minutes}. Null if the text is something else. */
        public static @Nullable Interval parse(String text) {
            return Intervals.parse(text);
        }

        /** The length, by which intervals compare, taking a month for 30 days. */
        public long totalMicros() {
            return ((long) months * Intervals.DAYS_PER_MONTH + days) * Intervals.MICROS_PER_DAY + micros;
        }

        @Override
        public String toString() {
            return Intervals.write(this);
        }
    }

    /** A list, whose items may differ in type. */
    final class Array implements Value {
        private final List<Value> items;
        private final int sizeBytes;
        private final int nesting;

        public Array(List<? extends Value> items) {
            this.items = List.copyOf(items);
            this.sizeBytes = ValueSize.containerSize(List.of(), this.items);
            this.nesting = ValueSize.nestingAround(this.items);
        }

        public List<Value> items() {
            return items;
        }

        @Override
        public int sizeBytes() {
            return sizeBytes;
        }

        @Override
        public int nesting() {
            return nesting;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Array that && items.equals(that.items);
        }

        @Override
        public int hashCode() {
            return items.hashCode();
        }

        @Override
        public String toString() {
            return toJson();
        }
    }

    /** A JSON object. Its fields keep their order, which plays no part in equality. */
    final class Obj implements Value {
        private final Map<String, Value> fields;
        private volatile @Nullable List<Value> sorted;
        private final int sizeBytes;
        private final int nesting;

        public Obj(Map<String, ? extends Value> fields) {
            Map<String, Value> copy = new LinkedHashMap<>();
            for (Map.Entry<String, ? extends Value> field : fields.entrySet()) {
                copy.put(ValueLayout.wellFormed(field.getKey()), field.getValue());
            }
            this.fields = Collections.unmodifiableMap(copy);
            this.sizeBytes = ValueSize.containerSize(copy.keySet(), copy.values());
            this.nesting = ValueSize.nestingAround(copy.values());
        }

        public Map<String, Value> fields() {
            return fields;
        }

        /** Each key and then its value, in the order of the keys. Objects compare by this. */
        public List<Value> sortedEntries() {
            List<Value> entries = sorted;
            if (entries == null) {
                List<Value> flat = new ArrayList<>();
                new TreeMap<>(fields).forEach((key, field) -> Collections.addAll(flat, new Text(key), field));
                entries = List.copyOf(flat);
                sorted = entries;
            }
            return entries;
        }

        @Override
        public int sizeBytes() {
            return sizeBytes;
        }

        @Override
        public int nesting() {
            return nesting;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Obj that && fields.equals(that.fields);
        }

        @Override
        public int hashCode() {
            return fields.hashCode();
        }

        @Override
        public String toString() {
            return toJson();
        }
    }
}
