package dev.orrery.cli.client;

import dev.orrery.api.Value;
import dev.orrery.server.Json;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Asks a running agent to diagnose itself, since only it has the keys and the addresses to try. */
public final class Diagnosis {
    private Diagnosis() {}

    /** Its findings, as JSON. */
    public static Value.Obj ask(@Nullable Path dataDir, Map<String, String> environment) {
        return new Value.Obj(Json.fields(AgentClient.find(dataDir, environment).call("POST", "/v1/doctor", Map.of())));
    }
}
