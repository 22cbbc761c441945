package dev.orrery.daemon.text;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Attributes written as {@code KEY=VALUE} or {@code KEY:=JSON}. */
public final class Assignments {
    private Assignments() {}

    /** If a key is given twice, the later value wins. */
    public static Map<String, Value> parse(List<String> assignments) {
        Map<String, Value> attributes = new LinkedHashMap<>();
        for (String assignment : assignments) {
            int equals = assignment.indexOf('=');
            if (equals < 1) {
                throw new OrreryException(BAD_INPUT, "'" + assignment + "' is not KEY=VALUE or KEY:=JSON");
            }
            boolean isJson = assignment.charAt(equals - 1) == ':';
            String name = Names.attribute(
                    assignment.substring(0, isJson ? equals - 1 : equals).strip());
            String text = assignment.substring(equals + 1);
            try {
                attributes.put(name, isJson ? Value.fromJson(text) : Value.parse(text));
            } catch (IllegalArgumentException e) {
                throw new OrreryException(BAD_INPUT, "the value of " + name + " is " + e.getMessage());
            }
        }
        return attributes;
    }
}
