package dev.orrery.cli.client;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import picocli.CommandLine.Command;

@Command(description = "List the standing queries.")
public final class QueriesCommand extends PrintingCommand {
    @Override
    int run(Terminal terminal) {
        print(agent().call("GET", "/v1/queries"), terminal);
        return ExitStatus.DONE;
    }
}
