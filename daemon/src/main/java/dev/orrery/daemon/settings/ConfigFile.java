package dev.orrery.daemon.settings;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.internal.storage.TextFile;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.daemon.services.Collector;
import dev.orrery.daemon.text.Spelling;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlPosition;
import org.tomlj.TomlTable;
import picocli.CommandLine.Model.OptionSpec;

/**
 * A TOML file that fills in a command's options. Variables and the command line override its single values, and add to
 * its lists.
 */
final class ConfigFile {
    /** The lists of {@code NAME=...}, which may be written as tables. */
    private static final Set<String> TABLES = Set.of("set", "handler", "collect");

    private final Path file;
    private final TomlParseResult toml;
    private final Map<String, Value> attributes = new LinkedHashMap<>();
    private final List<Collector> collectors = new ArrayList<>();

    ConfigFile(Path file) {
        this.file = file;
        toml = Toml.parse(TextFile.read(file, "the configuration file", 4));
        if (toml.hasErrors()) {
            TomlParseError first = toml.errors().get(0);
            throw fault(first.position(), "not valid TOML: " + first.getMessage());
        }
    }

    void applyTo(Map<String, OptionSpec> options, Predicate<OptionSpec> given) {
        for (Map.Entry<String, Object> entry : toml.entrySet()) {
            String key = entry.getKey();
            OptionSpec option = options.get(key);
            if (option == null) {
                throw fault(key, Spelling.unknownKey(key, options.keySet()));
            }
            if (option.isMultiValue()) {
                List<String> values = list(key, entry.getValue());
                values.addAll(option.<List<String>>getValue());
                option.setValue(values);
            } else {
                Object value = single(key, entry.getValue(), option.type());
                if (!given.test(option)) {
                    option.setValue(value);
                }
            }
        }
    }

    /** The attributes in the {@code [set]} table, once the file has been applied. */
    Map<String, Value> attributes() {
        return attributes;
    }

    /** The collectors in {@code [collect.NAME]} tables, once the file has been applied. */
    List<Collector> collectors() {
        return collectors;
    }

    private Object single(String key, Object value, Class<?> type) {
        if (type == long.class) {
            if (!(value instanceof Long)) {
                throw fault(key, key + " must be a whole number");
            }
            return value;
        }
        if (type == Double.class) {
            if (!(value instanceof Number number)) {
                throw fault(key, key + " must be a number");
            }
            return number.doubleValue();
        }
        if (type == boolean.class) {
            if (!(value instanceof Boolean)) {
                throw fault(key, key + " must be true or false");
            }
            return value;
        }
        if (!(value instanceof String text)) {
            throw fault(key, key + " must be a string in quotes");
        }
        try {
            return type == Path.class ? beside(text) : text;
        } catch (OrreryException e) {
            throw fault(key, String.valueOf(e.getMessage()));
        }
    }

    private Path beside(String path) {
        try {
            return file.resolveSibling(path);
        } catch (InvalidPathException e) {
            throw new OrreryException(BAD_INPUT, "'" + path + "' is not a path: " + e.getReason());
        }
    }

    private List<String> list(String key, Object value) {
        List<String> values = new ArrayList<>();
        if (TABLES.contains(key) && value instanceof TomlTable table) {
            for (Map.Entry<String, Object> entry : table.entrySet()) {
                try {
                    readEntry(key, entry.getKey(), plain(entry.getValue()), values);
                } catch (OrreryException e) {
                    throw fault(table.inputPositionOf(List.of(entry.getKey())), String.valueOf(e.getMessage()));
                }
            }
            return values;
        }
        for (Object item : value instanceof TomlArray array ? array.toList() : List.of(value)) {
            if (!(item instanceof String text)) {
                throw fault(key, key + " must be a string in quotes, or a list of them");
            }
            values.add(text);
        }
        return values;
    }

    /** Reads one entry of a table. A command is added to {@code items} in the form that the command line uses. */
    private void readEntry(String key, String name, Object value, List<String> items) {
        if (name.contains("=") || name.endsWith(":")) {
            throw new OrreryException(BAD_INPUT, "the name '" + name + "' cannot hold = or end with :");
        }
        if (key.equals("set")) {
            attributes.put(Names.attribute(name.strip()), Value.of(value));
        } else if (key.equals("collect") && Value.of(value) instanceof Value.Obj table) {
            Map<String, Value> settings = new LinkedHashMap<>(table.fields());
            if (settings.get("file") instanceof Value.Text path) {
                settings.put("file", Value.of(beside(path.value()).toString()));
            }
            collectors.add(Collector.of(name.strip(), settings));
        } else if (value instanceof String) {
            items.add(name + "=" + value);
        } else {
            throw new OrreryException(BAD_INPUT, name + " must be a command in quotes");
        }
    }

    /** Dates, times, and the numbers that JSON lacks (inf and nan) become text. */
    private static Object plain(Object value) {
        if (value instanceof TomlArray array) {
            return array.toList().stream().map(ConfigFile::plain).toList();
        }
        if (value instanceof TomlTable table) {
            Map<String, Object> fields = new LinkedHashMap<>();
            table.entrySet().forEach(field -> fields.put(field.getKey(), plain(field.getValue())));
            return fields;
        }
        boolean finite = value instanceof Number number && Double.isFinite(number.doubleValue());
        return finite || value instanceof Boolean ? value : value.toString();
    }

    private OrreryException fault(String key, String message) {
        return fault(toml.inputPositionOf(List.of(key)), message);
    }

    private OrreryException fault(@Nullable TomlPosition position, String message) {
        return new OrreryException(
                BAD_INPUT, file + (position == null ? "" : ": line " + position.line()) + ": " + message);
    }
}
