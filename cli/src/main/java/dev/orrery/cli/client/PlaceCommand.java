package dev.orrery.cli.client;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        description = {
            "Choose hosts at which an expression is low.",
            "It draws at random from the better half, favouring the best, so that callers who see the same loads do not all choose one host."
        },
        footer = "%nExample: orrery place --by load --where \"role = 'worker'\" --count 3 --spread zone")
public final class PlaceCommand extends PrintingCommand {
    @Option(names = "--by", paramLabel = "EXPR", required = true, description = "A number, of which less is better.")
    private String by = "";

    @Option(names = "--where", paramLabel = "SQL", description = "Only among the hosts where this condition holds.")
    private String where = "";

    @Option(names = "--count", paramLabel = "N", description = "How many different hosts (default: 1).")
    private long count = 1;

    @Option(
            names = "--spread",
            paramLabel = "EXPR",
            description = "zone, or another expression, whose values the hosts are to share as little as they can.")
    private String spread = "";

    @Override
    int run(Terminal terminal) {
        print(
                agent().call("POST", "/v1/place", Map.of("by", by, "where", where, "count", count, "spread", spread)),
                terminal);
        return ExitStatus.DONE;
    }
}
