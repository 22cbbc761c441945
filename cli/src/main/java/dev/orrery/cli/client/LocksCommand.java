package dev.orrery.cli.client;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import picocli.CommandLine.Command;

@Command(description = "List the locks that are held.")
public final class LocksCommand extends PrintingCommand {
    @Override
    int run(Terminal terminal) {
        print(agent().call("GET", "/v1/locks"), terminal);
        return ExitStatus.DONE;
    }
}
