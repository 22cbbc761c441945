package dev.orrery.cli.client;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.Inputs;
import dev.orrery.base.Names;
import dev.orrery.cli.output.Terminal;
import dev.orrery.server.Json;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description = {
            "Stand in an election for as long as this command runs.",
            "It prints a line now and at each change: `leading HOST` while this candidate leads, else `following HOST`. A leader that stops prints `following nobody` last.",
            "An election is eventual: each side of a partition has its own leader, and two may overlap for a moment. Where that would do harm, use `orrery lock`."
        },
        footer = "%nExample: orrery elect scheduler --priority 10")
public final class ElectCommand extends ClientCommand {
    static final String ZONE = "The election among this zone's hosts, which is apart from the whole cluster's.";

    private static final int RESIGN_MILLIS = 1_000;

    @Parameters(paramLabel = "NAME", description = "The election's name.")
    private String name = "";

    @Option(
            names = "--priority",
            paramLabel = "P",
            description = "A whole number. The highest wins, and then the first host by name (default: 0).")
    private long priority;

    @Option(names = "--zone", paramLabel = "ZONE", description = ZONE)
    private String zone = Names.ROOT;

    @Mixin
    private LineFormat format = new LineFormat();

    private volatile boolean standing = true;

    /** The last event, if it said that this candidate leads. */
    private @Nullable ReplyFields leading;

    private boolean over;

    @Override
    int run(Terminal terminal) {
        AgentClient agent = agent();
        String id = Long.toHexString(ThreadLocalRandom.current().nextLong());
        String resignation = path(name) + "?id=" + id;
        // Resigning ends the stream. Otherwise the JVM, blocked on reading the socket, would take 300 ms to exit.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            stopLeading(terminal);
            resign(agent, resignation);
        }));
        try {
            return stand(agent, id, terminal);
        } finally {
            standing = false;
            stopLeading(terminal);
        }
    }

    private void resign(AgentClient agent, String target) {
        try {
            if (standing) {
                agent.within(RESIGN_MILLIS).call("DELETE", target);
            }
        } catch (OrreryException alreadyOver) {
            // If the agent still holds the candidacy, it ends with the connection.
        }
    }

    private int stand(AgentClient agent, String id, Terminal terminal) {
        Map<String, Object> body = Map.of("priority", priority, "zone", zone, "id", id);
        return Events.follow(agent, path(name), body, terminal, (event, json) -> {
            print(Json.fields(json), terminal);
            return true;
        });
    }

    private synchronized void print(Map<String, Value> event, Terminal terminal) {
        if (!over) {
            ReplyFields now = new ReplyFields(event);
            leading = now.get("leading").equals(Value.of(true)) ? now : null;
            String role = leading == null ? "following " : "leading ";
            terminal.print(format.line(
                    new Value.Obj(event).toJson(),
                    role + (now.get("leader").isNull() ? "nobody" : now.text("leader"))));
        }
    }

    /**
     * Prints a final "following nobody" if this candidate was leading, however the command ends, even if the agent
     * dies.
     */
    private synchronized void stopLeading(Terminal terminal) {
        if (leading != null) {
            Value.Obj resigned = Json.object(
                    "name",
                    leading.get("name"),
                    "zone",
                    leading.get("zone"),
                    "leader",
                    null,
                    "priority",
                    null,
                    "leading",
                    false);
            print(resigned.fields(), terminal);
        }
        over = true;
    }

    static String path(String name) {
        return "/v1/elections/" + Inputs.name(name, "an election");
    }
}
