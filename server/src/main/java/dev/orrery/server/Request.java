package dev.orrery.server;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.Value;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A whole request. A parameter or field that the endpoint does not know is refused, never ignored. */
record Request(String method, String target, byte[] body) {
    /** The named values of a query string or of a body. */
    record Fields(Map<String, Value> values) {
        String text(String name) {
            if (!values.containsKey(name) || values.get(name).isNull()) {
                throw bad("the field \"" + name + "\" is missing");
            }
            return text(name, "");
        }

        String text(String name, String otherwise) {
            return typed(name, String.class, otherwise, "a string");
        }

        boolean has(String name) {
            return !values.getOrDefault(name, Value.NULL).isNull();
        }

        /** A query string has only text, so digits are a number too. */
        long whole(String name, long otherwise) {
            try {
                return has(name)
                        ? Long.parseLong(values.getOrDefault(name, Value.NULL).display())
                        : otherwise;
            } catch (NumberFormatException e) {
                throw bad("the field \"" + name + "\" must be a whole number");
            }
        }

        boolean flag(String name) {
            return typed(name, Boolean.class, false, "true or false");
        }

        private <T> T typed(String name, Class<T> type, T otherwise, String expected) {
            Object value = values.getOrDefault(name, Value.NULL).toJava();
            if (value != null && !type.isInstance(value)) {
                throw bad("the field \"" + name + "\" must be " + expected);
            }
            return value == null ? otherwise : type.cast(value);
        }
    }

    String path() {
        int query = target.indexOf('?');
        return query < 0 ? target : target.substring(0, query);
    }

    Fields parameters(String... known) {
        Map<String, Value> values = new HashMap<>();
        int query = target.indexOf('?');
        if (query >= 0) {
            for (String pair : target.substring(query + 1).split("&", -1)) {
                String[] parts = pair.split("=", 2);
                Value value = Value.of(parts.length < 2 ? "" : decode(parts[1]));
                if (!pair.isEmpty() && values.put(decode(parts[0]), value) != null) {
                    throw bad("the parameter " + parts[0] + " appears twice");
                }
            }
        }
        return only(known, values, "parameter");
    }

    Fields fields(String... known) {
        return only(known, object(), "field");
    }

    /** The body, which must be a JSON object. A request with a body has no parameters. */
    Map<String, Value> object() {
        parameters();
        try {
            return Json.fields(UTF_8.newDecoder().decode(ByteBuffer.wrap(body)).toString());
        } catch (CharacterCodingException e) {
            throw bad("the body is not UTF-8 text");
        }
    }

    static String decode(String encoded) {
        try {
            return URLDecoder.decode(encoded, UTF_8);
        } catch (IllegalArgumentException e) {
            throw bad("the URL has a % that two hexadecimal digits do not follow");
        }
    }

    private static Fields only(String[] known, Map<String, Value> values, String what) {
        for (String name : values.keySet()) {
            if (!List.of(known).contains(name)) {
                throw bad("unknown " + what + " " + Json.quote(name) + ": this request takes "
                        + (known.length == 0 ? "none" : String.join(", ", known)));
            }
        }
        return new Fields(values);
    }

    private static OrreryException bad(String message) {
        return new OrreryException(BAD_INPUT, message);
    }
}
