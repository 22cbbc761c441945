package dev.orrery.cli.client;

import dev.orrery.cli.ExitStatus;
import dev.orrery.cli.hosts.Assignments;
import dev.orrery.cli.output.Terminal;
import dev.orrery.sql.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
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

    @Override
    int run(Terminal terminal) {
        Map<String, Value> changes = Assignments.parse(assignments);
        agent().call("POST", "/v1/attributes", changes);
        return ExitStatus.DONE;
    }
}
