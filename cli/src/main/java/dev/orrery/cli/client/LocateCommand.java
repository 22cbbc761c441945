package dev.orrery.cli.client;

import dev.orrery.api.Coverage;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description = {
            "Find the nearest hosts where a condition holds. Exit with 1 if there is none.",
            "The search widens only until it has enough. The distance is in zones up from this host, or in a mesh in hops."
        },
        footer = "%nExample: orrery locate --where \"'thumbnails' IN caches\" --limit 2")
public final class LocateCommand extends PrintingCommand {
    @Option(names = "--where", paramLabel = "SQL", required = true, description = "A condition on a host's attributes.")
    private String where = "";

    @Option(names = "--limit", paramLabel = "N", description = "How many hosts to find (default: 1).")
    private long limit = 1;

    @Mixin
    private PartialOption partial = new PartialOption();

    @Override
    int run(Terminal terminal) {
        String json = agent().call("POST", "/v1/locate", Map.of("where", where, "limit", limit));
        Coverage coverage = print(json, terminal).coverage();
        int found = new ReplyFields(json).list("rows").size();
        if (found == 0) {
            terminal.error(coverage.isComplete() ? "no host matches" : "no host matches, of those that could be asked");
            return ExitStatus.FAILED;
        }
        return found < limit ? partial.ofEveryHost(coverage, "more hosts may match", terminal) : ExitStatus.DONE;
    }
}
