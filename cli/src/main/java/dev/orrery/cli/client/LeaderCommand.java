package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;

import dev.orrery.api.OrreryException;
import dev.orrery.base.Names;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.SafeText;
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
        Runnable warn = () -> cutOffReason()
                .ifPresent(reason -> terminal.say("warning: the rest of the fleet may have another leader: " + reason));
        terminal.print(warningIfNotFound(() -> name == null ? ofMesh() : ofElection(name), warn));
        warn.run();
        return ExitStatus.DONE;
    }

    private String ofMesh() {
        if (!zone.equals(Names.ROOT)) {
            throw new OrreryException(BAD_INPUT, "--zone needs an election's NAME");
        }
        return render(new ReplyFields(agent().call("GET", "/v1/leader")), "leader");
    }

    private String ofElection(String election) {
        ReplyFields now =
                new ReplyFields(agent().call("GET", ElectCommand.path(election) + "?zone=" + AgentClient.encode(zone)));
        if (now.get("leader").isNull()) {
            throw new OrreryException(
                    NOT_FOUND,
                    "the election " + election + " has no candidate for the zone " + now.text("zone")
                            + "; `orrery elect` stands in it");
        }
        return render(now, "leader", "priority");
    }

    /** By default it is the name alone, for a script to use. */
    private String render(ReplyFields now, String... columns) {
        return format == Format.TABLE ? SafeText.line(now.text("leader")) + "\n" : now.render(format, columns);
    }
}
