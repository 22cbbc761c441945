package dev.orrery.api;

import java.util.Map;
import tools.jackson.core.io.JsonStringEncoder;

/** Values to compact JSON. */
final class JsonWriter {
    private JsonWriter() {}

    static String write(Value value) {
        StringBuilder out = new StringBuilder();
        write(value, out);
        return out.toString();
    }

    private static void write(Value value, StringBuilder out) {
        String separator = "";
        if (value instanceof Value.Array array) {
            out.append('[');
            for (Value item : array.items()) {
                write(item, out.append(separator));
                separator = ",";
            }
            out.append(']');
        } else if (value instanceof Value.Obj object) {
            out.append('{');
            for (Map.Entry<String, Value> field : object.fields().entrySet()) {
                quote(field.getKey(), out.append(separator));
                write(field.getValue(), out.append(':'));
                separator = ",";
            }
            out.append('}');
        } else if (value instanceof Value.Text
                || value instanceof Value.Timestamp
                || value instanceof Value.Interval
                || (value instanceof Value.Real real && real.spelling() == null && !Double.isFinite(real.value()))) {
            quote(value.display(), out);
        } else {
            out.append(value.isNull() ? "null" : value.display());
        }
    }

    private static void quote(String text, StringBuilder out) {
        JsonStringEncoder.getInstance().quoteAsString(text, out.append('"'));
        out.append('"');
    }
}
