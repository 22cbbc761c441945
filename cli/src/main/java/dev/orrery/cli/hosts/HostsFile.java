package dev.orrery.cli.hosts;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.internal.storage.TextFile;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.cli.output.JsonTokens;
import dev.orrery.server.Json;
import dev.orrery.sim.text.MalformedLineException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Reads an inventory of hosts from CSV or JSON Lines. The format is detected from the content, not the file's name. */
public final class HostsFile {
    private static final int MAX_MEBIBYTES = 256;

    /** One host's values as the file gave them, and the line where they start. */
    record Entry(long line, Map<String, Value> values) {}

    private HostsFile() {}

    /** {@code notes} receives a message for each guess that is made, such as skipping a title line. */
    public static List<HostEntry> read(Path file, Consumer<String> notes) {
        String text = TextFile.read(file, "the hosts file", MAX_MEBIBYTES);
        try {
            String start = text.stripLeading();
            boolean isJson = start.startsWith("{") || start.matches("(?s)\\[\\s*\\{.*");
            return hosts(isJson ? jsonRows(text) : InventoryTable.read(text, note -> notes.accept(file + ": " + note)));
        } catch (OrreryException | MalformedLineException e) {
            throw new OrreryException(BAD_INPUT, file + ": " + e.getMessage());
        }
    }

    static OrreryException fault(long line, String message) {
        return new OrreryException(BAD_INPUT, "line " + line + ": " + message);
    }

    private static <T> T at(long line, Supplier<T> work) {
        try {
            return work.get();
        } catch (OrreryException e) {
            throw fault(line, String.valueOf(e.getMessage()));
        }
    }

    /** Objects one after another, however they are laid out, or one array of them. */
    private static List<Entry> jsonRows(String text) {
        List<Entry> rows = new ArrayList<>();
        try (JsonParser parser = JsonTokens.of(text)) {
            for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
                int line = parser.currentTokenLocation().getLineNr();
                if (token == JsonToken.START_OBJECT) {
                    String object = JsonTokens.source(parser, text);
                    rows.add(new Entry(line, at(line, () -> Json.fields(object))));
                } else if (token.isScalarValue()) {
                    throw fault(line, "expected a JSON object, such as {\"name\": \"web1\"}");
                }
            }
        } catch (JacksonException e) {
            long line = e.getLocation() == null ? 1 : e.getLocation().getLineNr();
            // The rest is advice for programmers who configure Jackson.
            throw fault(line, "not valid JSON: " + e.getOriginalMessage().split(": enable `| \\(start marker", 2)[0]);
        }
        return rows;
    }

    private static List<HostEntry> hosts(List<Entry> rows) {
        if (rows.isEmpty()) {
            throw new OrreryException(BAD_INPUT, "it lists no hosts");
        }
        Map<String, Long> lines = new HashMap<>();
        List<HostEntry> hosts = new ArrayList<>();
        for (Entry row : rows) {
            HostEntry host = at(row.line(), () -> host(row.values()));
            Long earlier = lines.put(host.name(), row.line());
            if (earlier != null) {
                throw fault(row.line(), "the host " + host.name() + " is on line " + earlier + " too");
            }
            hosts.add(host);
        }
        for (int i = 0; i < hosts.size(); i++) {
            String name = hosts.get(i).name();
            for (String zone = Names.parent(name); !zone.equals(Names.ROOT); zone = Names.parent(zone)) {
                if (lines.containsKey(zone)) {
                    throw fault(
                            rows.get(i).line(),
                            name + " lies in " + zone + ", which line " + lines.get(zone) + " makes a host");
                }
            }
        }
        return hosts;
    }

    private static HostEntry host(Map<String, Value> given) {
        Map<String, Value> values = new LinkedHashMap<>();
        given.forEach((key, value) -> {
            if (values.put(key.strip().toLowerCase(Locale.ROOT), value) != null) {
                throw new OrreryException(BAD_INPUT, "'" + key + "' appears twice: attribute names ignore case");
            }
        });
        values.values().removeIf(Value::isNull);
        Value name = values.remove("name");
        if (name == null) {
            throw new OrreryException(BAD_INPUT, "the host has no name");
        }
        String path = Names.host(name.display());
        Value zone = values.remove("zone");
        if (zone != null && !Names.zone(zone.display()).equals(Names.parent(path))) {
            throw new OrreryException(
                    BAD_INPUT,
                    "the zone '" + zone.display() + "' is not the parent of " + path
                            + ": put the zone in the name, as in /ZONE/HOST, or give the column another name");
        }
        values.keySet().forEach(Names::attribute);
        return new HostEntry(path, values);
    }
}
