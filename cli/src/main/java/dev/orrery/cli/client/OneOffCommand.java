package dev.orrery.cli.client;

import dev.orrery.base.Names;
import dev.orrery.cli.output.Terminal;
import java.util.Map;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A command that has the agent run a query now. */
abstract class OneOffCommand extends AnswerCommand {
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

    @Mixin
    private SqlParameters parameters = new SqlParameters();

    private final String path;

    OneOffCommand(String path) {
        this.path = path;
    }

    @Override
    final String ask(Terminal terminal) {
        Map<String, Object> body = Map.of(
                "sql", sql(sql, terminal), "params", parameters.values(), "zone", zone, "consistency", consistency);
        return agent().call("POST", path, body);
    }
}
