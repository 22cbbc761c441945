package dev.orrery.cli.client;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(description = "Drop a host that failed or left, and will not return.")
public final class ForgetCommand extends ClientCommand {
    @Parameters(
            paramLabel = "NAME",
            description = "A name from `orrery members --status failed` or `--status left`, or a zone.")
    private String name = "";

    @Override
    int run(Terminal terminal) {
        agent().call("POST", "/v1/forget", Map.of("name", name));
        return ExitStatus.DONE;
    }
}
