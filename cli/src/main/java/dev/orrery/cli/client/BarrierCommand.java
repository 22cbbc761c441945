package dev.orrery.cli.client;

import dev.orrery.base.Inputs;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.Durations;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Wait until enough hosts have arrived at a barrier.",
            "An arrival counts even after its waiter has gone, and a waiter that was restarted while it waited passes. A host that has passed and comes again begins the barrier's next generation. A newcomer that comes after it opened waits for that one, unless it gives --late or --generation."
        },
        footer = "%nExample: orrery barrier migrated --count 3 --timeout 10m && systemctl start app")
public final class BarrierCommand extends PrintingCommand {
    @Parameters(paramLabel = "NAME", description = "The barrier's name.")
    private String name = "";

    @Option(
            names = "--count",
            paramLabel = "N",
            required = true,
            description = "How many must arrive, this one included.")
    private long count;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "Exit with 1 after this long, such as 90s or 10m (default: when the barrier expires).")
    private @Nullable String timeout;

    @Option(names = "--party", paramLabel = "LABEL", description = "Count this waiter apart from this host's others.")
    private String party = "";

    @Option(
            names = "--generation",
            paramLabel = "G",
            description =
                    "Which use of the name is meant, such as a build's number (default: the latest not yet passed).")
    private long generation;

    @Option(
            names = "--retain",
            paramLabel = "TIME",
            description =
                    "How long the barrier is kept, if this is its first arrival (default: 1h more than the timeout).")
    private @Nullable String retain;

    @Option(
            names = "--late",
            paramLabel = "TIME",
            description = "Pass a barrier that opened without this waiter up to this long ago (default: 0s).")
    private @Nullable String late;

    @Override
    int run(Terminal terminal) {
        Map<String, Object> body = new HashMap<>(Map.of("count", count, "party", party, "generation", generation));
        if (timeout != null) {
            body.put("timeout_ms", Durations.parse("--timeout", timeout).toMillis());
        }
        if (retain != null) {
            body.put("retain_ms", Durations.parse("--retain", retain).toMillis());
        }
        if (late != null) {
            body.put("late_ms", Durations.parse("--late", late).toMillis());
        }
        String json = agent().withoutTimeout().call("POST", "/v1/barriers/" + Inputs.name(name, "a barrier"), body);
        terminal.print(new ReplyFields(json).render(format, "generation", "arrived"));
        return ExitStatus.DONE;
    }
}
