package dev.orrery.cli.client;

import dev.orrery.base.Names;
import dev.orrery.cli.output.Terminal;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        description = {
            "List the hosts, live and failed.",
            "A zone that failed whole is one row, which counts its hosts."
        })
public final class MembersCommand extends AnswerCommand {
    @Option(names = "--zone", paramLabel = "ZONE", description = ZONE_HELP)
    private String zone = Names.ROOT;

    @Option(
            names = "--status",
            paramLabel = "STATUS",
            description = "List only the alive, only the failed, or those that have left: alive, failed or left.")
    private String status = "";

    @Override
    String ask(Terminal terminal) {
        return agent().call(
                        "GET",
                        "/v1/members?zone=" + AgentClient.encode(zone) + "&status=" + AgentClient.encode(status));
    }
}
