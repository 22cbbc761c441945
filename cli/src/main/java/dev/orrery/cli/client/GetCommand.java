package dev.orrery.cli.client;

import dev.orrery.cli.output.Terminal;
import dev.orrery.protocol.Names;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Print a standing query's answer.",
            "It comes from local tables, or from the zone itself if this host is not in that zone."
        })
public final class GetCommand extends AnswerCommand {
    @Parameters(paramLabel = "NAME", description = NAME_HELP)
    private String name = "";

    @Option(names = "--zone", paramLabel = "ZONE", description = ZONE_HELP)
    private String zone = Names.ROOT;

    @Override
    String ask(Terminal terminal) {
        return agent().call("GET", queryPath(name) + "?zone=" + AgentClient.encode(zone));
    }
}
