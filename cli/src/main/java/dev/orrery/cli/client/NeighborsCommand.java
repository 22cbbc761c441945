package dev.orrery.cli.client;

import dev.orrery.cli.command.ExitStatus;
import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.text.NeighborArgument;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        description = {
            "List this host's links in a mesh, or change them.",
            "A link lasts while either end names the other. What is added here outlives a restart."
        },
        footer = "%nExample: orrery neighbors --add 10.0.7.2 10.0.8.2=5 --remove 10.0.3.1")
public final class NeighborsCommand extends PrintingCommand {
    private static final String PATH = "/v1/neighbors";

    @Option(
            names = "--add",
            paramLabel = "ADDR[=COST]",
            arity = "1..*",
            description = "Name these neighbours, or change their links' costs.")
    private List<String> add = new ArrayList<>();

    @Option(names = "--remove", paramLabel = "ADDR", arity = "1..*", description = "Stop naming these neighbours.")
    private List<String> remove = new ArrayList<>();

    @Override
    int run(Terminal terminal) {
        AgentClient agent = agent();
        for (NeighborArgument neighbor :
                add.stream().map(NeighborArgument::parse).toList()) {
            Map<String, Object> body = new HashMap<>(Map.of("address", neighbor.address()));
            neighbor.cost().ifPresent(cost -> body.put("cost", cost));
            agent.call("POST", PATH, body);
        }
        for (String address : remove) {
            ReplyFields reply = new ReplyFields(agent.call("DELETE", PATH + "?address=" + AgentClient.encode(address)));
            reply.texts("warnings").forEach(warning -> terminal.say("warning: " + warning));
        }
        if (add.isEmpty() && remove.isEmpty()) {
            print(agent.call("GET", PATH), terminal);
        }
        return ExitStatus.DONE;
    }
}
