package dev.orrery.cli.client;

import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Result;
import dev.orrery.cli.output.SafeText;
import dev.orrery.server.Json;
import dev.orrery.sql.Value;
import tools.jackson.jr.ob.JSON;

/** What {@code orrery leader} prints when it is given no election's name. */
final class MeshLeader {
    private MeshLeader() {}

    static String render(AgentClient agent, Format format) {
        String json = agent.call("GET", "/v1/leader").strip();
        Value leader = Json.fields(json).getOrDefault("leader", Value.NULL);
        return switch (format) {
            case TABLE -> SafeText.line(leader.display()) + "\n";
            case JSON -> SafeText.line(json) + "\n";
            case CSV -> format.render(new Result("{\"columns\":[\"leader\"],\"rows\":[[" + leader.toJson() + "]]}"));
        };
    }
}
