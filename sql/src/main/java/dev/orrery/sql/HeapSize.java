package dev.orrery.sql;

import static dev.orrery.base.MemoryMeter.OBJECT_BYTES;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import dev.orrery.api.internal.ValueLayout;
import java.util.List;
import java.util.Map;

/** Estimates what values take in the heap, which can be thirty times what they take on the wire. */
public final class HeapSize {
    /** A value, a string and its array. */
    public static final int TEXT_BYTES = 80;
    /** An entry of an object, with its key's string and its place in the sorted copy. */
    public static final int FIELD_BYTES = 128;

    private static final int OBJ_BYTES = 192;
    private static final int ARRAY_BYTES = 64;
    private static final int REFERENCE_BYTES = 4;

    private HeapSize() {}

    /** With all that it contains. */
    public static long of(Value value) {
        long bytes = shallow(value);
        if (value instanceof Value.Array array) {
            for (Value item : array.items()) {
                bytes += of(item);
            }
        } else if (value instanceof Value.Obj object) {
            for (Map.Entry<String, Value> field : object.fields().entrySet()) {
                bytes += 2L * field.getKey().length() + of(field.getValue());
            }
        }
        return bytes;
    }

    public static long of(Answer answer) {
        long bytes = OBJ_BYTES + of(answer.columns()) + of(answer.missing()) + of(answer.warnings());
        for (List<Value> row : answer.rows()) {
            bytes += ARRAY_BYTES;
            for (Value cell : row) {
                bytes += REFERENCE_BYTES + of(cell);
            }
        }
        return bytes;
    }

    private static long of(List<String> texts) {
        return texts.stream().mapToLong(text -> TEXT_BYTES + 2L * text.length()).sum();
    }

    /** Without the values that it contains, in constant time. */
    public static long shallow(Value value) {
        if (value instanceof Value.Text text) {
            // One character beyond Latin-1 makes a string take two bytes for each.
            int length = text.value().length();
            return TEXT_BYTES + (text.sizeBytes() - ValueLayout.withLength(length) > 1 ? 2L * length : length);
        } else if (value instanceof Value.Array array) {
            return ARRAY_BYTES + (long) REFERENCE_BYTES * array.items().size();
        } else if (value instanceof Value.Obj object) {
            return OBJ_BYTES + (long) FIELD_BYTES * object.fields().size();
        } else if (value instanceof Value.Real real && real.spelling() != null) {
            return TEXT_BYTES + (long) real.sizeBytes();
        }
        return value.isNull() || value instanceof Value.Bool ? 0 : OBJECT_BYTES - REFERENCE_BYTES;
    }
}
