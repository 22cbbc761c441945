package dev.orrery.cli.client;

import dev.orrery.cli.ExitStatus;
import dev.orrery.cli.output.Terminal;
import picocli.CommandLine.Command;

@Command(description = "Print the leader of this host's mesh.")
public final class LeaderCommand extends PrintingCommand {
    @Override
    int run(Terminal terminal) {
        terminal.print(MeshLeader.render(agent(), format));
        return ExitStatus.DONE;
    }
}
