package dev.orrery.cli.client;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(
        description = {
            "Have the agent read its configuration file, tokens and certificate again, as SIGHUP does.",
            "If any of them is not valid, nothing changes."
        })
public final class ReloadCommand extends ClientCommand {
    @Override
    int run(Terminal terminal) {
        ReplyFields reply = new ReplyFields(agent().call("POST", "/v1/reload", Map.of()));
        List<String> changed = reply.texts("changed");
        terminal.say("Reloaded" + (changed.isEmpty() ? "" : ": changed " + String.join(", ", changed)));
        reply.texts("warnings").forEach(warning -> terminal.say("warning: " + warning));
        return ExitStatus.DONE;
    }
}
