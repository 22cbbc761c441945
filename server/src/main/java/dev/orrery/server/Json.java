package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Builds and reads the JSON objects that the API and its clients exchange. {@link Value#toJson} writes them. */
public final class Json {
    private Json() {}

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
