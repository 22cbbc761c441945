package dev.orrery.cli.client;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.protocol.OrreryException.Kind.NOT_FOUND;

import dev.orrery.cli.ExitStatus;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.SafeText;
import dev.orrery.cli.output.Terminal;
import dev.orrery.protocol.Names;
import dev.orrery.protocol.OrreryException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Print who leads an election, and exit with 1 if it has no candidate.",
            "With no name, print the leader of this host's mesh."
        })
public final class LeaderCommand extends PrintingCommand {
    @Parameters(paramLabel = "NAME", arity = "0..1", description = "The election's name.")
    private @Nullable String name;

    @Option(names = "--zone", paramLabel = "ZONE", description = ElectCommand.ZONE)
    private String zone = Names.ROOT;

    @Override
    int run(Terminal terminal) {
        if (name == null) {
            if (!zone.equals(Names.ROOT)) {
                throw new OrreryException(BAD_INPUT, "--zone needs an election's NAME");
            }
            terminal.print(MeshLeader.render(agent(), format));
            return ExitStatus.DONE;
        }
        Fields now = new Fields(agent().call("GET", ElectCommand.path(name) + "?zone=" + AgentClient.encode(zone)));
        if (now.get("leader").isNull()) {
            throw new OrreryException(
                    NOT_FOUND,
                    "the election " + name + " has no candidate for the zone " + now.text("zone")
                            + "; `orrery elect` stands in it");
        }
        terminal.print(
                format == Format.TABLE
                        ? SafeText.line(now.text("leader")) + "\n"
                        : now.render(format, "leader", "priority"));
        return ExitStatus.DONE;
    }
}
