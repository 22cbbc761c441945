package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.ByteWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builds and reads the JSON objects that the API and its clients exchange. {@link Value#toJson} writes them. */
public final class Json {
    /** What is no larger than this on the wire is written in one piece. */
    private static final int PIECE_BYTES = 8 << 10;

    private Json() {}

    /** Writes what {@link Value#toJson} gives, without building it as one string first. */
    static void write(Value value, ByteWriter out) {
        if (value.sizeBytes() <= PIECE_BYTES) {
            out.raw(value.toJson().getBytes(UTF_8));
        } else if (value instanceof Value.Array array) {
            char before = '[';
            for (Value item : array.items()) {
                write(item, out.u8(before));
                before = ',';
            }
            out.u8(']');
        } else if (value instanceof Value.Obj object) {
            char before = '{';
            for (Map.Entry<String, Value> field : object.fields().entrySet()) {
                write(field.getValue(), writeKey(field.getKey(), out.u8(before)));
                before = ',';
            }
            out.u8('}');
        } else {
            writeText(value.display(), out);
        }
    }

    static ByteWriter writeKey(String key, ByteWriter out) {
        writeText(key, out);
        return out.u8(':');
    }

    private static void writeText(String text, ByteWriter out) {
        out.u8('"');
        int start = 0;
        while (start < text.length()) {
            int end = Math.min(text.length(), start + PIECE_BYTES);
            end += end < text.length() && Character.isLowSurrogate(text.charAt(end)) ? 1 : 0;
            byte[] quoted = new Value.Text(text.substring(start, end)).toJson().getBytes(UTF_8);
            out.raw(quoted, 1, quoted.length - 2);
            start = end;
        }
        out.u8('"');
    }

    /** An object with these fields, in order. The arguments alternate between a name and whatever {@link Value#of} takes. */
    public static Value.Obj object(@Nullable Object... namesAndValues) {
        Map<String, Value> fields = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            fields.put(String.valueOf(namesAndValues[i]), Value.of(namesAndValues[i + 1]));
        }
        return new Value.Obj(fields);
    }

    /** An object with the fields of the first, followed by those of the second. */
    public static Value.Obj merge(Value.Obj first, Value.Obj second) {
        Map<String, Value> fields = new LinkedHashMap<>(first.fields());
        fields.putAll(second.fields());
        return new Value.Obj(fields);
    }

    /** An object with {@code columns} and {@code rows}. A cell is whatever {@link Value#of} takes. */
    public static Value.Obj table(List<String> columns, List<? extends List<?>> rows) {
        return object("columns", columns, "rows", rows);
    }

    /** The fields of a JSON object, in order. */
    public static Map<String, Value> fields(String json) {
        try {
            if (!json.isBlank() && Value.fromJson(json) instanceof Value.Obj object) {
                return object.fields();
            }
        } catch (IllegalArgumentException e) {
            throw new OrreryException(BAD_INPUT, String.valueOf(e.getMessage()));
        }
        throw new OrreryException(BAD_INPUT, "expected a JSON object");
    }
}
