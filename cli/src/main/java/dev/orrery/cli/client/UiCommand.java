package dev.orrery.cli.client;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.SafeText;
import dev.orrery.server.dashboard.BrowserSessions;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(
        description = {
            "Print a link to the agent's dashboard.",
            "The link signs in one browser tab, which can then read what a `read` token can, and change nothing."
        })
public final class UiCommand extends ClientCommand {
    @Override
    int run(Terminal terminal) {
        AgentClient agent = agent();
        String path = new ReplyFields(agent.call("POST", "/ui/links", Map.of())).text("path");
        terminal.print(SafeText.line(agent.origin() + path) + "\n");
        terminal.say("The link works once, within " + BrowserSessions.CODE_LIFE.toMinutes() + " minutes.");
        return ExitStatus.DONE;
    }
}
