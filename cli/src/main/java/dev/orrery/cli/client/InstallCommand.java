package dev.orrery.cli.client;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Install a standing query, whose answer every host then keeps current.",
            "It returns once a second agent, if there is one, has stored the query."
        },
        footer = "%nExample: orrery install busiest \"SELECT name, load FROM hosts ORDER BY load DESC LIMIT 3\"")
public final class InstallCommand extends ClientCommand {
    @Parameters(index = "0", paramLabel = "NAME", description = NAME_HELP)
    private String name = "";

    @Parameters(index = "1", paramLabel = "SQL", description = SQL_HELP)
    private String sql = "";

    @Option(names = "--replace", description = "Replace a query that has this name and other SQL.")
    private boolean replace;

    @Mixin
    private SqlParameters parameters = new SqlParameters();

    @Override
    int run(Terminal terminal) {
        String path = queryPath(name);
        Map<String, Object> body = Map.of("sql", sql(sql, terminal), "params", parameters.values(), "replace", replace);
        agent().call("PUT", path, body);
        return ExitStatus.DONE;
    }
}
