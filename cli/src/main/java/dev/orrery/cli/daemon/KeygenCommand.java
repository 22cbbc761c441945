package dev.orrery.cli.daemon;

import dev.orrery.agent.Agent;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.command.Subcommand;
import dev.orrery.cli.output.Terminal;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(
        description = {"Print a new cluster key.", "Whoever has the key is a full member, so keep it secret."},
        footer = "%nExample: (umask 077; orrery keygen > cluster.key)")
public final class KeygenCommand extends Subcommand {
    @Override
    public int run(Terminal terminal, Map<String, String> environment) {
        terminal.print(Agent.newKey() + "\n");
        return ExitStatus.DONE;
    }
}
