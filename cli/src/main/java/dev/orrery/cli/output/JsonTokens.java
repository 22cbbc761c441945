package dev.orrery.cli.output;

import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/** Walks JSON that is too large, or has too many values side by side, to be read as one value. */
public final class JsonTokens {
    private static final JsonFactory FACTORY = new JsonFactory();

    private JsonTokens() {}

    public static JsonParser of(String json) {
        return FACTORY.createParser(ObjectReadContext.empty(), json.toCharArray());
    }

    /** The text of the list or object that the parser stands at, which it then passes. */
    public static String source(JsonParser parser, String json) {
        int start = (int) parser.currentTokenLocation().getCharOffset();
        return json.substring(
                start, (int) parser.skipChildren().currentLocation().getCharOffset());
    }
}
