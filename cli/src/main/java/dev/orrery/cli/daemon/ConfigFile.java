package dev.orrery.cli.daemon;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.disk.TextFile;
import dev.orrery.cli.Spelling;
import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.Value;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlPosition;
import org.tomlj.TomlTable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** A TOML file that fills in a command's options. The command line overrides a value, and adds to a list. */
final class ConfigFile {
    private final Path file;
    private final TomlParseResult toml;

    ConfigFile(Path file) {
        this.file = file;
        toml = Toml.parse(TextFile.read(file, "the configuration file", 4));
        if (toml.hasErrors()) {
            TomlParseError first = toml.errors().get(0);
            throw fault(first.position(), "not valid TOML: " + first.getMessage());
        }
    }

    void applyTo(CommandSpec command) {
        Map<String, OptionSpec> options = new LinkedHashMap<>();
        command.options().forEach(option -> options.put(option.longestName().substring(2), option));
        options.keySet().removeAll(List.of("config", "help"));
        ParseResult commandLine = command.commandLine().getParseResult();
        for (Map.Entry<String, Object> entry : toml.entrySet()) {
            String key = entry.getKey();
            OptionSpec option = options.get(key);
            if (option == null) {
                String hint = Spelling.hint(key, options.keySet());
                throw fault(
                        key,
                        "unknown key '" + key + "'"
                                + (hint.isEmpty() ? "; the keys are " + String.join(", ", options.keySet()) : hint));
            }
            if (option.isMultiValue()) {
                List<String> values = list(key, entry.getValue());
                values.addAll(option.<List<String>>getValue());
                option.setValue(values);
            } else {
                Object value = single(key, entry.getValue(), option.type());
                if (!commandLine.hasMatchedOption(option)) {
                    option.setValue(value);
                }
            }
        }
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
            return type == Path.class ? file.resolveSibling(text) : text;
        } catch (InvalidPathException e) {
            throw fault(key, key + " is not a path: " + e.getReason());
        }
    }

    private List<String> list(String key, Object value) {
        List<String> values = new ArrayList<>();
        if (key.equals("set") && value instanceof TomlTable attributes) {
            for (Map.Entry<String, Object> attribute : attributes.entrySet()) {
                if (attribute.getKey().contains("=")) {
                    throw fault(key, "the attribute name '" + attribute.getKey() + "' cannot hold =");
                }
                values.add(attribute.getKey() + ":="
                        + Value.of(plain(attribute.getValue())).toJson());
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

    /** Dates and times, which SQL here has no type for, become text. */
    private static Object plain(Object value) {
        if (value instanceof TomlArray array) {
            return array.toList().stream().map(ConfigFile::plain).toList();
        }
        if (value instanceof TomlTable table) {
            Map<String, Object> fields = new LinkedHashMap<>();
            table.entrySet().forEach(field -> fields.put(field.getKey(), plain(field.getValue())));
            return fields;
        }
        return value instanceof Number || value instanceof Boolean ? value : value.toString();
    }

    private OrreryException fault(String key, String message) {
        return fault(toml.inputPositionOf(List.of(key)), message);
    }

    private OrreryException fault(@Nullable TomlPosition position, String message) {
        return new OrreryException(
                BAD_INPUT, file + (position == null ? "" : ": line " + position.line()) + ": " + message);
    }
}
