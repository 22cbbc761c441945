package dev.orrery.cli.client;

import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.Assignments;
import dev.orrery.daemon.text.Durations;
import dev.orrery.daemon.text.Tolerances;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Set attributes of this host. They are stored, and outlive a restart.",
            "JSON numbers, true and false are typed; anything else is text. KEY:=JSON forces a type."
        },
        footer = "%nExample: orrery set role=web load=0.4 port:='\"8080\"' tags:='[\"ssd\",\"canary\"]'")
public final class SetCommand extends ClientCommand {
    @Parameters(paramLabel = "KEY=VALUE", arity = "1..*", description = "The attributes, which change together.")
    private List<String> assignments = new ArrayList<>();

    @Option(
            names = "--ttl",
            paramLabel = "TIME",
            description = "Remove them after this long, such as 90s, unless they are set again.")
    private @Nullable String ttl;

    @Option(
            names = "--tolerance",
            paramLabel = "DISTANCE",
            description = "Leave standing answers as they are until a number is this far from the one that they have,"
                    + " such as 0.1 or 5%%. One-off queries see every value.")
    private @Nullable String tolerance;

    @Override
    int run(Terminal terminal) {
        Map<String, Value> changes = Assignments.parse(assignments);
        StringJoiner settings = new StringJoiner("&", "?", "").setEmptyValue("");
        if (ttl != null) {
            settings.add("ttl_ms=" + Durations.parse("--ttl", ttl).toMillis());
        }
        if (tolerance != null) {
            Staleness tolerant = Tolerances.parse(tolerance);
            settings.add("tolerance=" + tolerant.tolerance()).add("tolerance_percent=" + tolerant.tolerancePercent());
        }
        agent().call("POST", "/v1/attributes" + settings, changes);
        return ExitStatus.DONE;
    }
}
