package dev.orrery.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** Reads an agent's server-sent events. */
final class Events {
    private static final String EVENT = "event: ";
    private static final String DATA = "data: ";

    private Events() {}

    /**
     * Passes each event's name (empty for the default) and JSON to the reader, until it returns false or standard
     * output is closed. Returns an exit status.
     */
    static int follow(
            AgentClient agent,
            String target,
            @Nullable Map<String, ?> body,
            Terminal terminal,
            BiPredicate<String, String> reader) {
        try (BufferedReader lines = new BufferedReader(
                new InputStreamReader(agent.open(body == null ? "GET" : "POST", target, body), UTF_8))) {
            String event = "";
            for (String line = lines.readLine(); line != null && !terminal.isBroken(); line = lines.readLine()) {
                if (!line.startsWith(DATA)) {
                    event = line.startsWith(EVENT) ? line.substring(EVENT.length()) : "";
                } else if (event.equals("error")) {
                    terminal.error(
                            Objects.requireNonNullElse(AgentClient.errorIn(line.substring(DATA.length())), line));
                } else if (!reader.test(event, line.substring(DATA.length()))) {
                    return ExitStatus.DONE;
                }
            }
        } catch (IOException e) {
            throw agent.lost(e);
        }
        // A stream never ends normally: either the agent ended it with an error, or standard output was closed.
        return ExitStatus.FAILED;
    }
}
