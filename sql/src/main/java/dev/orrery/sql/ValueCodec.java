package dev.orrery.sql;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/** The bytes of a value: a tag and a body. A small integer is all tag, and 0.75 travels as 75 and a scale. */
final class ValueCodec {
    /** Above {@link Value#MAX_NESTING}, since answers wrap attributes in lists and objects of their own. */
    private static final int MAX_NESTING = 128;

    private static final int NULL = 0;
    private static final int FALSE = 1;
    private static final int TRUE = 2;
    private static final int INTEGER = 3;
    private static final int DOUBLE = 4;
    private static final int SPELLED = 5;
    private static final int TEXT = 6;
    private static final int ARRAY = 7;
    private static final int OBJECT = 8;
    private static final int FIRST_SCALE = 9;
    private static final int TIMESTAMP = 16;
    private static final int INTERVAL = 17;
    private static final int FIRST_SMALL = 18;
    private static final double[] SCALES = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};
    private static final double MAX_SCALED = 0x1p47;
    private static final int REPLACEMENT = 0xFFFD;

    private ValueCodec() {}

    static void write(Value value, ByteWriter out) {
        if (value instanceof Value.Int integer) {
            if (isSmall(integer.value())) {
                out.u8(FIRST_SMALL + (int) integer.value());
            } else {
                out.u8(INTEGER).signed(integer.value());
            }
        } else if (value instanceof Value.Text text) {
            out.u8(TEXT).text(text.value());
        } else if (value instanceof Value.Real real) {
            writeReal(real, out);
        } else if (value instanceof Value.Bool bool) {
            out.u8(bool.value() ? TRUE : FALSE);
        } else if (value instanceof Value.Array array) {
            out.u8(ARRAY).list(array.items(), ValueCodec::write);
        } else if (value instanceof Value.Obj object) {
            out.u8(OBJECT).varint(object.fields().size());
            object.fields().forEach((key, field) -> write(field, out.text(key)));
        } else if (value instanceof Value.Timestamp time) {
            out.u8(TIMESTAMP).signed(time.micros());
        } else if (value instanceof Value.Interval interval) {
            out.u8(INTERVAL).signed(interval.months()).signed(interval.days()).signed(interval.micros());
        } else {
            out.u8(NULL);
        }
    }

    private static void writeReal(Value.Real real, ByteWriter out) {
        String spelling = real.spelling();
        int scale = scale(real.value());
        if (spelling != null) {
            out.u8(SPELLED).text(spelling);
        } else if (scale >= 0) {
            out.u8(FIRST_SCALE + scale).signed(Math.round(real.value() * SCALES[scale]));
        } else {
            out.u8(DOUBLE).real(real.value());
        }
    }

    static Value read(ByteReader in, int depth) {
        int tag = in.u8();
        if (tag >= FIRST_SMALL) {
            return new Value.Int(tag - FIRST_SMALL);
        }
        if (depth == MAX_NESTING && (tag == ARRAY || tag == OBJECT)) {
            throw new MalformedException("a value nests too deep");
        }
        return switch (tag) {
            case NULL -> Value.NULL;
            case FALSE -> Value.Bool.FALSE;
            case TRUE -> Value.Bool.TRUE;
            case INTEGER -> new Value.Int(in.signed());
            case DOUBLE -> new Value.Real(in.real());
            case SPELLED -> spelled(in.text());
            case TEXT -> text(in);
            case TIMESTAMP -> timestamp(in.signed());
            case INTERVAL -> interval(in.signed(), in.signed(), in.signed());
            case ARRAY -> new Value.Array(in.list(item -> read(item, depth + 1)));
            case OBJECT -> {
                Map<String, Value> fields = new LinkedHashMap<>();
                for (int left = in.count(); left > 0; left--) {
                    fields.put(in.text(), read(in, depth + 1));
                }
                yield new Value.Obj(fields);
            }
            default -> new Value.Real((double) in.signed() / SCALES[tag - FIRST_SCALE]);
        };
    }

    /** Unless some bytes were replaced in decoding, their number is known, and a long text need not be read again. */
    private static Value text(ByteReader in) {
        int length = in.count();
        String text = in.text(length);
        return text.indexOf(REPLACEMENT) < 0 ? new Value.Text(text, length) : new Value.Text(text);
    }

    private static Value timestamp(long micros) {
        if (!Value.Timestamp.fits(micros)) {
            throw new MalformedException("a timestamp is out of range");
        }
        return new Value.Timestamp(micros);
    }

    private static Value interval(long months, long days, long micros) {
        if (!Value.Interval.fits(months, days, micros)) {
            throw new MalformedException("an interval is out of range");
        }
        return new Value.Interval((int) months, (int) days, micros);
    }

    private static Value spelled(String spelling) {
        if (!Numerals.isNumber(spelling)) {
            throw new MalformedException("a number is misspelled");
        }
        return Numerals.number(spelling);
    }

    static int scalarSize(Value value) {
        if (value instanceof Value.Int integer && !isSmall(integer.value())) {
            return 1 + signedSize(integer.value());
        } else if (value instanceof Value.Real real) {
            String spelling = real.spelling();
            if (spelling != null) {
                return 1 + textSize(spelling);
            }
            int scale = scale(real.value());
            return 1 + (scale < 0 ? Double.BYTES : signedSize(Math.round(real.value() * SCALES[scale])));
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

    private static int textSize(String text) {
        return withLength(utf8Length(text));
    }

    /** The size of so many bytes, with their number before them. */
    static int withLength(int bytes) {
        return varintSize(bytes) + bytes;
    }

    /** Exact if the text is well formed. */
    static int utf8Length(String text) {
        int size = text.length();
        for (int i = 0; i < text.length(); i++) {
            char unit = text.charAt(i);
            if (unit >= 0x80) {
                size += unit < 0x800 || Character.isSurrogate(unit) ? 1 : 2;
            }
        }
        return size;
    }

    static String wellFormed(String text) {
        for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
            if (Character.isSurrogate(text.charAt(i)) && Character.isBmpCodePoint(text.codePointAt(i))) {
                int[] points = text.codePoints()
                        .map(point -> Character.getType(point) == Character.SURROGATE ? REPLACEMENT : point)
                        .toArray();
                return new String(points, 0, points.length);
            }
        }
        return text;
    }

    private static boolean isSmall(long value) {
        return value >= 0 && value <= 0xFF - FIRST_SMALL;
    }

    /** The fewest decimal places that give the value back exactly, or -1. */
    private static int scale(double value) {
        for (int scale = 0; scale < SCALES.length; scale++) {
            double scaled = value * SCALES[scale];
            if (Math.abs(scaled) < MAX_SCALED
                    && Double.compare((double) Math.round(scaled) / SCALES[scale], value) == 0) {
                return scale;
            }
        }
        return -1;
    }

    private static int signedSize(long value) {
        return varintSize((value << 1) ^ (value >> 63));
    }

    private static int varintSize(long value) {
        return (Long.SIZE - Long.numberOfLeadingZeros(value | 1) + 6) / 7;
    }
}
