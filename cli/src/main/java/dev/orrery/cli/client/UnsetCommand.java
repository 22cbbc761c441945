package dev.orrery.cli.client;

import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "Remove attributes of this host.")
public final class UnsetCommand extends ClientCommand {
    @Parameters(paramLabel = "KEY", arity = "1..*", description = "The attributes' names.")
    private List<String> names = new ArrayList<>();

    @Override
    int run(Terminal terminal) {
        Map<String, Value> body = new LinkedHashMap<>();
        for (String name : names) {
            body.put(Names.attribute(name), Value.NULL);
        }
        agent().call("POST", "/v1/attributes", body);
        return ExitStatus.DONE;
    }
}
