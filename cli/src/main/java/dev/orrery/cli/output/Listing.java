package dev.orrery.cli.output;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.Coverage;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.cli.JsonTokens;
import dev.orrery.server.Json;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** An answer or a listing as the HTTP API gave it. Cells stay text, so every number keeps its spelling. */
public final class Listing {
    /** Of a list of hosts in a message. JSON has them all. */
    public static final int MAX_NAMES_SHOWN = 20;

    /** A list or an object is the {@code TEXT} of its JSON. */
    enum Kind {
        NULL,
        NUMBER,
        TEXT
    }

    record Cell(Kind kind, String text) {}

    final String json;
    final List<List<Cell>> rows = new ArrayList<>();
    List<String> columns = List.of();
    private List<String> missing = List.of();
    private List<String> warnings = List.of();
    private long hosts;
    private long failed;

    public Listing(String json) {
        this.json = json.strip();
        try (JsonParser parser = JsonTokens.of(this.json)) {
            parser.nextToken();
            for (String field = parser.nextName(); field != null; field = parser.nextName()) {
                parser.nextToken();
                read(field, parser);
            }
        } catch (JacksonException e) {
            throw new OrreryException(UNAVAILABLE, "the agent's reply cannot be read: " + e.getOriginalMessage());
        }
        if (columns.isEmpty()) {
            throw new OrreryException(UNAVAILABLE, "the reply is not an answer: is that an Orrery agent's address?");
        }
    }

    /** A listing that was made here. A cell is whatever {@link Value#of} takes. */
    public static Listing of(List<String> columns, List<? extends List<?>> rows) {
        return new Listing(Value.of(Json.table(columns, rows)).toJson());
    }

    public long hosts() {
        return hosts;
    }

    public Coverage coverage() {
        return new Coverage(hosts, missing, failed);
    }

    /** What a reader of the rows alone would not learn. */
    public List<String> caveats() {
        List<String> caveats = new ArrayList<>();
        for (String warning : warnings) {
            caveats.add("warning: " + warning);
        }
        if (!missing.isEmpty()) {
            caveats.add("missing from this answer: " + Names.few(missing, MAX_NAMES_SHOWN));
        }
        if (failed > 0) {
            caveats.add(failed + (failed == 1 ? " host has" : " hosts have")
                    + " failed: see `orrery members --status failed`");
        }
        if (failed > hosts && hosts > 0) {
            caveats.add("only " + hosts + " of " + (hosts + failed)
                    + " hosts could be asked; this agent may be the one cut off");
        }
        return caveats;
    }

    private void read(String field, JsonParser parser) {
        switch (field) {
            case "columns" -> columns = texts(parser);
            case "missing" -> missing = texts(parser);
            case "warnings" -> warnings = texts(parser);
            case "hosts" -> hosts = parser.getLongValue();
            case "failed" -> failed = parser.getLongValue();
            case "rows" -> {
                while (parser.nextToken() == JsonToken.START_ARRAY) {
                    rows.add(cells(parser));
                }
            }
            default -> parser.skipChildren();
        }
    }

    private static List<String> texts(JsonParser parser) {
        List<String> texts = new ArrayList<>();
        while (parser.nextToken() == JsonToken.VALUE_STRING) {
            texts.add(parser.getString());
        }
        return texts;
    }

    private List<Cell> cells(JsonParser parser) {
        List<Cell> cells = new ArrayList<>();
        for (JsonToken token = parser.nextToken(); token != JsonToken.END_ARRAY; token = parser.nextToken()) {
            Kind kind = token.isNumeric() ? Kind.NUMBER : Kind.TEXT;
            String text = token.isScalarValue() ? parser.getString() : JsonTokens.source(parser, json);
            cells.add(new Cell(token == JsonToken.VALUE_NULL ? Kind.NULL : kind, text));
        }
        return cells;
    }
}
