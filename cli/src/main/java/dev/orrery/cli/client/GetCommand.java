package dev.orrery.cli.client;

import dev.orrery.base.Names;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.Durations;
import org.jspecify.annotations.Nullable;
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

    @Option(
            names = "--max-age",
            paramLabel = "TIME",
            description = "Accept no host's values from longer ago than this, such as 5s. Every host is asked, unless"
                    + " this agent has asked recently enough.")
    private @Nullable String maxAge;

    @Override
    String ask(Terminal terminal) {
        String target = queryPath(name) + "?zone=" + AgentClient.encode(zone);
        if (maxAge != null) {
            target += "&max_age_ms=" + Durations.parse("--max-age", maxAge).toMillis();
        }
        return agent().call("GET", target);
    }
}
