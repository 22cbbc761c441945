package dev.orrery.cli.client;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "Remove a standing query from every host.")
public final class UninstallCommand extends ClientCommand {
    @Parameters(paramLabel = "NAME", description = NAME_HELP)
    private String name = "";

    @Override
    int run(Terminal terminal) {
        agent().call("DELETE", queryPath(name));
        return ExitStatus.DONE;
    }
}
