package dev.orrery.api;

import dev.orrery.api.internal.Excerpt;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.json.JsonFactory;

/** JSON to values. It is a class apart so that Jackson loads only when there is JSON to read. */
final class JsonReader {
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNumberLength(Integer.MAX_VALUE)
                    .build())
            .build();

    private JsonReader() {}

    static Value read(String json) {
        try (JsonParser parser = FACTORY.createParser(ObjectReadContext.empty(), json)) {
            if (parser.nextToken() == null) {
                throw new IllegalArgumentException("invalid JSON: it is empty");
            }
            Value value = value(parser, 0);
            if (parser.nextToken() != null) {
                throw invalid("more follows the first value", parser.currentTokenLocation());
            }
            return value;
        } catch (JacksonException e) {
            // What follows these marks is advice for programmers who configure Jackson.
            String cause = e.getOriginalMessage()
                    .split(" \\(start marker|: enable `| \\(for \\w+ starting| \\(not rec|, from `", 2)[0];
            throw invalid(cause, e.getLocation());
        }
    }

    private static Value value(JsonParser parser, int depth) {
        if (depth == Value.MAX_NESTING && parser.currentToken().isStructStart()) {
            throw invalid("it nests deeper than the limit of " + Value.MAX_NESTING, parser.currentTokenLocation());
        }
        return switch (parser.currentToken()) {
            case START_ARRAY -> {
                List<Value> items = new ArrayList<>();
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    items.add(value(parser, depth + 1));
                }
                yield new Value.Array(items);
            }
            case START_OBJECT -> object(parser, depth);
            case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> {
                if (parser.getStringLength() > Numerals.MAX_LENGTH) {
                    throw invalid(
                            "a number is longer than the limit of " + Numerals.MAX_LENGTH + " characters",
                            parser.currentTokenLocation());
                }
                yield Numerals.number(parser.getString());
            }
            case VALUE_STRING -> new Value.Text(parser.getString());
            case VALUE_TRUE -> Value.Bool.TRUE;
            case VALUE_FALSE -> Value.Bool.FALSE;
            default -> Value.NULL;
        };
    }

    private static Value object(JsonParser parser, int depth) {
        Map<String, Value> fields = new LinkedHashMap<>();
        while (parser.nextToken() != JsonToken.END_OBJECT) {
            String key = parser.currentName();
            if (fields.containsKey(key)) {
                throw invalid("the key \"" + Excerpt.of(key) + "\" appears twice", parser.currentTokenLocation());
            }
            parser.nextToken();
            fields.put(key, value(parser, depth + 1));
        }
        return new Value.Obj(fields);
    }

    private static IllegalArgumentException invalid(String cause, @Nullable TokenStreamLocation at) {
        String where = at == null || at.getCharOffset() < 0 ? "" : " at character " + (at.getCharOffset() + 1);
        return new IllegalArgumentException("invalid JSON" + where + ": " + Excerpt.of(cause, 200));
    }
}
