package dev.orrery.cli.client;

import dev.orrery.cli.ExitStatus;
import dev.orrery.cli.output.Result;
import dev.orrery.cli.output.Terminal;
import dev.orrery.protocol.Names;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Install an invariant, or read one. Exit with 1, and print the offenders, if it is broken.",
            "It is the standing query check.NAME, so `watch` and `uninstall` work on that."
        },
        footer = "%nExample: orrery check schema \"schema_version = 42\"")
public final class CheckCommand extends PrintingCommand {
    @Parameters(index = "0", paramLabel = "NAME", description = "The invariant's name.")
    private String name = "";

    @Parameters(
            index = "1",
            paramLabel = "SQL",
            arity = "0..1",
            description =
                    "A condition that must be true on every host, or a SELECT that must give no rows; - reads it from standard input.")
    private @Nullable String sql;

    @Option(names = "--replace", description = "Replace an invariant of this name that has other SQL.")
    private boolean replace;

    @Override
    int run(Terminal terminal) {
        String path = "/v1/checks/" + Names.query(name);
        String json = sql == null
                ? agent().call("GET", path)
                : agent().call("PUT", path, Map.of("sql", sql(sql, terminal), "replace", replace));
        Result answer = print(json, terminal);
        if (!new Fields(json).list("rows").isEmpty()) {
            terminal.error("the invariant " + name + " is broken");
            return ExitStatus.FAILED;
        }
        terminal.say(
                "The invariant " + name + " holds on " + answer.hosts() + (answer.hosts() == 1 ? " host" : " hosts"));
        return answer.lacksHosts() ? ExitStatus.PARTIAL : ExitStatus.DONE;
    }
}
