package dev.orrery.cli.output;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.Coverage;
import dev.orrery.api.Covered;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.server.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** An answer or a table, ready to print. Cells are kept as text, so every number keeps its spelling. */
public final class Listing implements Covered {
    /** How many host names a message lists. JSON output has them all. */
    public static final int MAX_NAMES_SHOWN = 20;

    /** A list or an object is the {@code TEXT} of its JSON. */
    enum Kind {
        NULL,
        NUMBER,
        TEXT
    }

    record Cell(Kind kind, String text) {
        /** The cell that reading the value's JSON would give. */
        static Cell of(Value value) {
            boolean number = value instanceof Value.Numeric && !value.toJson().startsWith("\"");
            return new Cell(value.isNull() ? Kind.NULL : number ? Kind.NUMBER : Kind.TEXT, value.display());
        }
    }

    final List<String> columns;
    final List<List<Cell>> rows;
    private final Coverage coverage;
    private final List<String> warnings;
    private final Supplier<String> json;

    /** {@code fields} are the reply's fields other than its rows. */
    private Listing(Map<String, Value> fields, List<List<Cell>> rows, Supplier<String> json) {
        this.columns = texts(fields.get("columns"));
        this.rows = rows;
        this.coverage = coverageOf(fields);
        this.warnings = texts(fields.get("warnings"));
        this.json = json;
        if (columns.isEmpty()) {
            throw new OrreryException(UNAVAILABLE, "the reply is not an answer: is that an Orrery agent's address?");
        }
    }

    /** Reads an agent's reply. The rows are read token by token, since cells may nest deeper than {@link Value#fromJson} allows. */
    public static Listing parse(String json) {
        Map<String, Value> fields = new HashMap<>();
        List<List<Cell>> rows = new ArrayList<>();
        try (JsonParser parser = JsonTokens.of(json)) {
            parser.nextToken();
            for (String field = parser.nextName(); field != null; field = parser.nextName()) {
                parser.nextToken();
                switch (field) {
                    case "columns", "missing", "warnings" -> fields.put(field, Value.of(texts(parser)));
                    case "hosts", "failed" -> fields.put(field, Value.of(parser.getLongValue()));
                    case "rows" -> {
                        while (parser.nextToken() == JsonToken.START_ARRAY) {
                            rows.add(cells(parser, json));
                        }
                    }
                    default -> parser.skipChildren();
                }
            }
        } catch (JacksonException e) {
            throw new OrreryException(UNAVAILABLE, "the agent's reply cannot be read: " + e.getOriginalMessage());
        }
        return new Listing(fields, rows, json::strip);
    }

    /** From an object with the fields that an agent's reply would have. */
    public static Listing of(Value.Obj reply) {
        List<List<Cell>> rows = items(reply.fields().get("rows")).stream()
                .map(row -> items(row).stream().map(Cell::of).toList())
                .toList();
        return new Listing(reply.fields(), rows, reply::toJson);
    }

    /** A cell is whatever {@link Value#of} takes. */
    public static Listing of(List<String> columns, List<? extends List<?>> rows) {
        return of(Json.table(columns, rows));
    }

    /** Reads the fields {@code hosts}, {@code missing} and {@code failed} of a reply. Any of them may be absent. */
    public static Coverage coverageOf(Map<String, Value> fields) {
        return new Coverage(count(fields.get("hosts")), texts(fields.get("missing")), count(fields.get("failed")));
    }

    @Override
    public Coverage coverage() {
        return coverage;
    }

    String json() {
        return json.get();
    }

    /** Messages about what the rows do not show: warnings, and missing or failed hosts. */
    public List<String> caveats() {
        List<String> caveats = new ArrayList<>();
        for (String warning : warnings) {
            caveats.add("warning: " + warning);
        }
        if (!missing().isEmpty()) {
            caveats.add("missing from this answer: " + Names.few(missing(), MAX_NAMES_SHOWN));
        }
        if (failed() > 0) {
            caveats.add(failed() + (failed() == 1 ? " host has" : " hosts have")
                    + " failed: see `orrery members --status failed`");
        }
        if (suggestsCutOff()) {
            caveats.add("only " + hosts() + " of " + (hosts() + failed())
                    + " hosts could be asked; this agent may be the one cut off");
        }
        return caveats;
    }

    /** Whether most of its hosts have failed, in which case a {@linkplain #caveats caveat} says that the agent may be cut off. */
    public boolean suggestsCutOff() {
        return failed() > hosts() && hosts() > 0;
    }

    private static long count(@Nullable Value number) {
        return number instanceof Value.Int whole ? whole.value() : 0;
    }

    private static List<Value> items(@Nullable Value list) {
        return list instanceof Value.Array array ? array.items() : List.of();
    }

    private static List<String> texts(@Nullable Value list) {
        return items(list).stream().map(Value::display).toList();
    }

    private static List<String> texts(JsonParser parser) {
        List<String> texts = new ArrayList<>();
        while (parser.nextToken() == JsonToken.VALUE_STRING) {
            texts.add(parser.getString());
        }
        return texts;
    }

    private static List<Cell> cells(JsonParser parser, String json) {
        List<Cell> cells = new ArrayList<>();
        for (JsonToken token = parser.nextToken(); token != JsonToken.END_ARRAY; token = parser.nextToken()) {
            Kind kind = token.isNumeric() ? Kind.NUMBER : Kind.TEXT;
            String text = token.isScalarValue() ? parser.getString() : JsonTokens.source(parser, json);
            cells.add(new Cell(token == JsonToken.VALUE_NULL ? Kind.NULL : kind, text));
        }
        return cells;
    }
}
