package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * An HTTP request with its complete body. A parameter or field that the endpoint does not know is refused, never
 * ignored.
 */
record ApiRequest(String method, String target, byte[] body) {

    /** The named values of a query string or of a body. */
    record Fields(Map<String, Value> values) {
        String text(String name) {
            if (!has(name)) {
                throw bad("the field \"" + name + "\" is missing");
            }
            return text(name, "");
        }

        String text(String name, String otherwise) {
            if (values.get(name) instanceof Value.Text text) {
                return text.value();
            }
            if (has(name)) {
                throw bad("the field \"" + name + "\" must be a string");
            }
            return otherwise;
        }

        String zone() {
            return text("zone", Names.ROOT);
        }

        boolean has(String name) {
            return !values.getOrDefault(name, Value.NULL).isNull();
        }

        /** Reads an integer. Digits in a string are accepted too, since a query string holds only text. */
        long whole(String name, long otherwise) {
            try {
                return has(name)
                        ? Long.parseLong(values.getOrDefault(name, Value.NULL).display())
                        : otherwise;
            } catch (NumberFormatException e) {
                throw bad("the field \"" + name + "\" must be a whole number");
            }
        }

        Duration millis(String name, long otherwise) {
            return Duration.ofMillis(whole(name, otherwise));
        }

        /** False if it is absent. */
        boolean flag(String name) {
            String word = has(name) ? values.getOrDefault(name, Value.NULL).display() : "false";
            if (!word.equals("true") && !word.equals("false")) {
                throw bad("the field \"" + name + "\" must be true or false");
            }
            return word.equals("true");
        }
    }

    String path() {
        int query = target.indexOf('?');
        return query < 0 ? target : target.substring(0, query);
    }

    /** The value of NAME in the request's route, which is always the path's third segment. */
    String name() {
        return decode(path().split("/", 5)[3]);
    }

    ApiRequest withBody(byte[] bytes) {
        return new ApiRequest(method, target, bytes);
    }

    ApiRequest withTarget(String other) {
        return new ApiRequest(method, other, body);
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
            String json = new String(body, UTF_8);
            // The strict decoder takes twice the memory, and is needed only if something was replaced.
            if (json.indexOf('\uFFFD') >= 0) {
                json = UTF_8.newDecoder().decode(ByteBuffer.wrap(body)).toString();
            }
            // A body that was read from a file may begin with a byte order mark.
            return Json.fields(json.startsWith("\uFEFF") ? json.substring(1) : json);
        } catch (CharacterCodingException e) {
            throw bad("the body is not UTF-8 text");
        }
    }

    private static String decode(String encoded) {
        try {
            return URLDecoder.decode(encoded, UTF_8);
        } catch (IllegalArgumentException e) {
            throw bad("the URL has a % that two hexadecimal digits do not follow");
        }
    }

    private static Fields only(String[] known, Map<String, Value> values, String what) {
        for (String name : values.keySet()) {
            if (!List.of(known).contains(name)) {
                throw bad("unknown " + what + " " + Value.of(name).toJson() + ": this request takes "
                        + (known.length == 0 ? "none" : String.join(", ", known)));
            }
        }
        return new Fields(values);
    }

    private static OrreryException bad(String message) {
        return new OrreryException(BAD_INPUT, message);
    }
}
