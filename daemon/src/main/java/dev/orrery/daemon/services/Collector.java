package dev.orrery.daemon.services;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.storage.TextFile;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.daemon.text.Choices;
import dev.orrery.daemon.text.Durations;
import dev.orrery.daemon.text.Spelling;
import dev.orrery.daemon.text.Tolerances;
import dev.orrery.server.Json;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * A command or a file that supplies attributes on a schedule. If it fails, its last values remain until their time to
 * live runs out.
 *
 * @param command empty if it reads {@code file}
 */
public record Collector(
        String name,
        String command,
        Path file,
        CollectorFormat format,
        Duration every,
        Duration timeout,
        Staleness staleness)
        implements Service {
    private static final int MAX_MEBIBYTES = 1;
    private static final Duration DEFAULT_INTERVAL = Duration.ofSeconds(30);
    private static final Duration MIN_INTERVAL = Duration.ofMillis(100);
    private static final Duration MAX_INTERVAL = Duration.ofDays(30);
    private static final List<String> KEYS =
            List.of("command", "file", "format", "every", "timeout", "ttl", "tolerance");

    /** From {@code NAME=COMMAND}, or {@code NAME:=JSON} with an object of settings. */
    public static Collector parse(String option) {
        int equals = option.indexOf('=');
        if (equals < 1) {
            throw new OrreryException(BAD_INPUT, "--collect '" + option + "' is not NAME=COMMAND");
        }
        boolean hasSettings = option.charAt(equals - 1) == ':';
        String name = option.substring(0, hasSettings ? equals - 1 : equals).strip();
        String rest = option.substring(equals + 1);
        return of(name, () -> hasSettings ? Json.fields(rest) : Map.of("command", Value.of(rest)));
    }

    /** From the settings in a configuration file's {@code [collect.NAME]} table. */
    public static Collector of(String name, Map<String, Value> settings) {
        return of(name, () -> settings);
    }

    private static Collector of(String name, Supplier<Map<String, Value>> settings) {
        try {
            return checked(name, settings.get());
        } catch (OrreryException e) {
            throw new OrreryException(BAD_INPUT, "the collector " + name + ": " + e.getMessage());
        }
    }

    @Override
    public Running start(Agent agent, Map<String, String> variables) {
        AttributeReporter reporter = new AttributeReporter(agent);
        return reporter.repeat(new PeriodicTask("the collector " + name, every, () -> {
            try {
                reporter.replace(format.attributes(name, read(variables)), staleness);
            } finally {
                reporter.firstValuesDone();
            }
        }));
    }

    private String read(Map<String, String> variables) throws IOException, InterruptedException {
        if (command.isEmpty()) {
            return TextFile.read(file, "the file", MAX_MEBIBYTES);
        }
        byte[] output = new ShellCommand(command, variables).capture(new byte[0], timeout, MAX_MEBIBYTES << 20);
        if (output.length > MAX_MEBIBYTES << 20) {
            throw new IOException("it printed more than the limit of " + MAX_MEBIBYTES + " MiB");
        }
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(output)).toString();
        } catch (CharacterCodingException e) {
            throw new IOException("what it printed is not UTF-8 text", e);
        }
    }

    private static Collector checked(String name, Map<String, Value> fields) {
        Map<String, String> settings = new HashMap<>();
        fields.forEach((key, value) -> {
            if (!KEYS.contains(key)) {
                throw new OrreryException(BAD_INPUT, Spelling.unknownKey(key, KEYS));
            }
            if (value instanceof Value.Array || value instanceof Value.Obj) {
                throw new OrreryException(BAD_INPUT, key + " must be one string, not a list or a table");
            }
            settings.put(key, value.display());
        });
        String command = settings.getOrDefault("command", "").strip();
        String file = settings.getOrDefault("file", "");
        if (command.isEmpty() == file.isEmpty()) {
            throw new OrreryException(BAD_INPUT, "give it either a command or a file");
        }
        Duration every = time(settings, "every", DEFAULT_INTERVAL);
        Duration timeout = time(settings, "timeout", every.compareTo(DEFAULT_INTERVAL) > 0 ? every : DEFAULT_INTERVAL);
        Duration ttl = time(settings, "ttl", every.multipliedBy(3).plus(command.isEmpty() ? Duration.ZERO : timeout));
        if (ttl.compareTo(every) <= 0) {
            throw new OrreryException(
                    BAD_INPUT, "its ttl must be longer than its `every`, or its values would come and go");
        }
        Staleness staleness =
                Tolerances.parse(settings.getOrDefault("tolerance", "0")).withTtl(ttl);
        CollectorFormat format = Choices.of("format", settings.get("format"), CollectorFormat.VALUE);
        return new Collector(Names.attribute(name), command, Path.of(file), format, every, timeout, staleness);
    }

    private static Duration time(Map<String, String> settings, String key, Duration otherwise) {
        String text = settings.get(key);
        if (text == null) {
            return otherwise;
        }
        Duration time = Durations.parse(key, text);
        if (time.compareTo(MIN_INTERVAL) < 0 || time.compareTo(MAX_INTERVAL) > 0) {
            throw new OrreryException(BAD_INPUT, key + " must be from 100ms to 30d");
        }
        return time;
    }
}
