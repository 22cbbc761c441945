package dev.orrery.sql;

import static dev.orrery.api.internal.ValueLayout.FIRST_SMALL;
import static dev.orrery.api.internal.ValueLayout.MAX_NESTING;
import static dev.orrery.api.internal.ValueLayout.REPLACEMENT;
import static dev.orrery.api.internal.ValueLayout.isSmall;
import static dev.orrery.api.internal.ValueLayout.powerOfTen;
import static dev.orrery.api.internal.ValueLayout.scale;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryMeter;
import java.util.LinkedHashMap;
import java.util.Map;

/** Encodes a value as a tag and a body. A small integer fits in the tag, and 0.75 is sent as 75 and a scale. */
public final class ValueCodec {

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

    private ValueCodec() {}

    public static void write(Value value, ByteWriter out) {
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
            out.u8(FIRST_SCALE + scale).signed(Math.round(real.value() * powerOfTen(scale)));
        } else {
            out.u8(DOUBLE).real(real.value());
        }
    }

    public static Value read(ByteReader in) {
        return read(in, 0);
    }

    private static Value read(ByteReader in, int depth) {
        int tag = in.u8();
        MemoryMeter.charge(MemoryMeter.OBJECT_BYTES);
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
                MemoryMeter.charge(HeapSize.FIELD_BYTES);
                Map<String, Value> fields = new LinkedHashMap<>();
                for (int left = in.count(); left > 0; left--) {
                    MemoryMeter.charge(HeapSize.FIELD_BYTES);
                    fields.put(in.text(), read(in, depth + 1));
                }
                yield new Value.Obj(fields);
            }
            default -> new Value.Real((double) in.signed() / powerOfTen(tag - FIRST_SCALE));
        };
    }

    /** Reads text. If it was valid UTF-8 its length in bytes is already known, so it need not be measured again. */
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
        Value number = Value.Numeric.parse(spelling);
        if (number == null) {
            throw new MalformedException("a number is misspelled");
        }
        return number;
    }
}
