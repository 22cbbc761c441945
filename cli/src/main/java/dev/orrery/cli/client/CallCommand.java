package dev.orrery.cli.client;

import dev.orrery.api.Coverage;
import dev.orrery.api.Value;
import dev.orrery.base.Inputs;
import dev.orrery.base.Names;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.Durations;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Run a handler on each host that matches, and print the replies.",
            "A host runs only the handlers that its own agent was given with --handler. Exit with 1 if no host matched or one failed or lacks the handler, and with 3 if some did not reply, could not be reached or have failed."
        },
        footer = "%nExample: orrery call uptime --where \"role = 'web'\"")
public final class CallCommand extends PrintingCommand {
    @Parameters(index = "0", paramLabel = "NAME", description = "The handler's name.")
    private String name = "";

    @Parameters(index = "1", paramLabel = "DATA", arity = "0..1", description = "Its standard input. " + Payload.HELP)
    private String data = "";

    @Option(names = "--where", paramLabel = "SQL", required = true, description = "Which hosts; `true` is all of them.")
    private String where = "";

    @Option(names = "--zone", paramLabel = "ZONE", description = ZONE_HELP)
    private String zone = Names.ROOT;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "How long a handler may take before it is stopped (default: 10s).")
    private String timeout = "10s";

    @Mixin
    private PartialOption partial = new PartialOption();

    @Override
    int run(Terminal terminal) {
        long millis = Durations.parse("--timeout", timeout).toMillis();
        Map<String, Object> body = Map.of(
                "data_base64", Payload.base64(data, terminal), "where", where, "zone", zone, "timeout_ms", millis);
        String json = agent().withoutTimeout().call("POST", "/v1/calls/" + Inputs.name(name, "a handler"), body);
        Coverage coverage = print(json, terminal).coverage();
        List<String> statuses = new ReplyFields(json)
                .list("rows").stream()
                        .map(row -> ((Value.Array) row).items().get(1).display())
                        .toList();
        long succeeded = Collections.frequency(statuses, "ok");
        long silent = Collections.frequency(statuses, "no_reply");
        if (statuses.isEmpty()) {
            terminal.error(coverage.isComplete() ? "no host matches" : "no host matches, of those that could be asked");
        } else if (succeeded < statuses.size()) {
            terminal.error("the call succeeded on " + succeeded + " of " + statuses.size() + " hosts");
        }
        if (statuses.isEmpty() || succeeded + silent < statuses.size()) {
            return ExitStatus.FAILED;
        }
        if (silent > 0 && !partial.isAllowed()) {
            return ExitStatus.PARTIAL;
        }
        return partial.ofEveryHost(coverage, "the call may not have run on every host that matches", terminal);
    }
}
