package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** JSON as the API and its clients exchange it. */
public final class Json {
    private Json() {}

    /** A JSON string. */
    public static String quote(String text) {
        return new Value.Text(text).toJson();
    }

    /** The fields of a listing, to which more can be added. A cell is whatever {@link Value#of} takes. */
    public static Map<String, Object> table(List<String> columns, List<? extends List<?>> rows) {
        Map<String, Object> table = new LinkedHashMap<>();
        table.put("columns", columns);
        table.put("rows", rows);
        return table;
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
