package dev.orrery.cli.client;

import dev.orrery.cli.ExitStatus;
import dev.orrery.cli.output.Terminal;
import dev.orrery.server.Json;
import dev.orrery.sql.Value;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;

@Command(
        description = {
            "Have the agent read its configuration file, tokens and certificate again, as SIGHUP does.",
            "If any of them is not valid, nothing changes."
        })
public final class ReloadCommand extends ClientCommand {
    @Override
    int run(Terminal terminal) {
        Map<String, Value> reply = Json.fields(agent().call("POST", "/v1/reload", Map.of()));
        List<String> changed = texts(reply.get("changed"));
        terminal.say("Reloaded" + (changed.isEmpty() ? "" : ": changed " + String.join(", ", changed)));
        texts(reply.get("warnings")).forEach(warning -> terminal.say("warning: " + warning));
        return ExitStatus.DONE;
    }

    private static List<String> texts(@Nullable Value list) {
        return list instanceof Value.Array array
                ? array.items().stream().map(Value::display).toList()
                : List.of();
    }
}
