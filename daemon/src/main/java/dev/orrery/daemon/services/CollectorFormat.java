package dev.orrery.daemon.services;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.daemon.text.Assignments;
import dev.orrery.server.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The forms in which a command or a file supplies attributes. */
public enum CollectorFormat {
    /** One value, for the attribute that the collector is named after. */
    VALUE,
    /** Lines of {@code KEY=VALUE} or {@code KEY:=JSON}, as {@code orrery set} takes, or as a shell's variables are saved. */
    PAIRS,
    /** One JSON object. */
    JSON;

    /** Blank text supplies nothing. */
    Map<String, Value> attributes(String name, String text) {
        if (text.isBlank()) {
            return Map.of();
        }
        return switch (this) {
            case VALUE -> Map.of(name, Value.parse(text.strip().replace("\r\n", "\n")));
            case PAIRS -> pairs(text);
            case JSON -> object(text);
        };
    }

    static String unquoted(String text) {
        boolean quoted = text.length() >= 2
                && (text.charAt(0) == '"' || text.charAt(0) == '\'')
                && text.endsWith(text.substring(0, 1));
        return quoted ? text.substring(1, text.length() - 1) : text;
    }

    private static Map<String, Value> object(String text) {
        Map<String, Value> attributes = new HashMap<>();
        Json.fields(text).forEach((name, value) -> {
            if (attributes.put(Names.attribute(name), value) != null) {
                throw new OrreryException(BAD_INPUT, name + " is given twice: attribute names ignore case");
            }
        });
        return attributes;
    }

    private static Map<String, Value> pairs(String text) {
        Map<String, Value> attributes = new HashMap<>();
        List<String> lines = text.lines().map(String::strip).toList();
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i).replaceFirst("^export\\s+(?=\\w)", "");
            try {
                if (!line.isEmpty() && !line.startsWith("#")) {
                    attributes.putAll(Assignments.parse(List.of(assignment(line))));
                }
            } catch (OrreryException e) {
                throw new OrreryException(BAD_INPUT, "line " + (i + 1) + ": " + e.getMessage());
            }
        }
        return attributes;
    }

    /**
     * Strips a line's comment, the spaces around its equals sign, and the quotes around its value. As in a shell,
     * quotes do not force the value to be text.
     */
    private static String assignment(String line) {
        int equals = line.indexOf('=');
        if (equals < 1 || line.charAt(equals - 1) == ':') {
            return line;
        }
        String key = line.substring(0, equals).strip();
        String value = line.substring(equals + 1).strip();
        int closing = value.startsWith("\"") || value.startsWith("'") ? value.indexOf(value.charAt(0), 1) : 0;
        for (int at = value.indexOf('#', Math.max(1, closing)); at > 0; at = value.indexOf('#', at + 1)) {
            if (Character.isWhitespace(value.charAt(at - 1))) {
                value = value.substring(0, at).strip();
                break;
            }
        }
        return key + "=" + unquoted(value);
    }
}
