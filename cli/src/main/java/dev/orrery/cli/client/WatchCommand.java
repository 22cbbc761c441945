package dev.orrery.cli.client;

import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Terminal;
import dev.orrery.protocol.Names;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Print a standing query's answer now, and again at each change.",
            "With --format json each answer is one line; otherwise an empty line parts them."
        })
public final class WatchCommand extends PrintingCommand {
    @Parameters(paramLabel = "NAME", description = NAME_HELP)
    private String name = "";

    @Option(names = "--zone", paramLabel = "ZONE", description = ZONE_HELP)
    private String zone = Names.ROOT;

    private String separator = "";

    @Override
    int run(Terminal terminal) {
        String target = queryPath(name) + "/watch?zone=" + AgentClient.encode(zone);
        return Events.follow(agent(), target, null, terminal, (event, json) -> {
            terminal.print(separator);
            print(json, terminal);
            separator = format == Format.JSON ? "" : "\n";
            return true;
        });
    }
}
