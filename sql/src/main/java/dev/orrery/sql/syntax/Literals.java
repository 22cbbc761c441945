package dev.orrery.sql.syntax;

import dev.orrery.api.Value;
import java.util.stream.Collectors;

/** Writes a value as one operand, which evaluates to exactly that value. */
final class Literals {
    private Literals() {}

    static boolean canWrite(Value value) {
        if (value.nesting() > Value.MAX_NESTING) {
            return false;
        } else if (value instanceof Value.Array array) {
            return array.items().stream().allMatch(Literals::canWrite);
        } else if (value instanceof Value.Obj object) {
            return object.fields().values().stream().allMatch(Literals::canWrite);
        }
        return !(value instanceof Value.Real real) || Double.isFinite(real.value());
    }

    static String write(Value value) {
        if (value instanceof Value.Text text) {
            return quote(text.value());
        } else if (value instanceof Value.Array array) {
            return array.items().stream().map(Literals::write).collect(Collectors.joining(", ", "[", "]"));
        } else if (value instanceof Value.Obj object) {
            return object.fields().entrySet().stream()
                    .map(field -> quote(field.getKey()) + ": " + write(field.getValue()))
                    .collect(Collectors.joining(", ", "{", "}"));
        } else if (value instanceof Value.Timestamp) {
            return "TIMESTAMP " + quote(value.display());
        } else if (value instanceof Value.Interval) {
            // INTERVAL '...' would take a following word for its unit.
            return "CAST(" + quote(value.display()) + " AS INTERVAL)";
        }
        String spelling = value instanceof Value.Real real ? real.spelling() : null;
        boolean lost = spelling != null && (spelling.contains("e") || spelling.contains("E") || spelling.equals("-0"));
        return lost ? "json(" + quote(value.display()) + ")" : value.display();
    }

    private static String quote(String text) {
        return "'" + text.replace("'", "''") + "'";
    }
}
