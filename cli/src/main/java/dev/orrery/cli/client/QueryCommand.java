package dev.orrery.cli.client;

import dev.orrery.cli.output.Terminal;
import dev.orrery.protocol.Names;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Ask every host a SQL question now.",
            "The table `hosts` has a row per live host: its name, its zone and its attributes."
        },
        footer = "%nExample: orrery query \"SELECT role, count(*) AS n, avg(load) FROM hosts GROUP BY role\"")
public final class QueryCommand extends AnswerCommand {
    @Parameters(paramLabel = "SQL", description = SQL_HELP)
    private String sql = "";

    @Option(names = "--zone", paramLabel = "ZONE", description = ZONE_HELP)
    private String zone = Names.ROOT;

    @Option(
            names = "--consistency",
            paramLabel = "LEVEL",
            description =
                    "fresh (the default): each host's values as the question reaches it. snapshot: a causally consistent"
                            + " cut, which never has a write without those that its writer had seen.")
    private String consistency = "fresh";

    @Override
    String ask(Terminal terminal) {
        Map<String, Object> body = Map.of("sql", sql(sql, terminal), "zone", zone, "consistency", consistency);
        return agent().call("POST", "/v1/query", body);
    }
}
