package dev.orrery.cli.client;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(description = "Make the agent leave the cluster and stop. It is not counted as failed.")
public final class LeaveCommand extends ClientCommand {
    @Override
    int run(Terminal terminal) {
        agent().call("POST", "/v1/leave", Map.of());
        return ExitStatus.DONE;
    }
}
