package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.runtime.AgentRuntime;
import dev.orrery.api.OrreryException;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Names;
import dev.orrery.server.metrics.AgentMetrics;
import dev.orrery.server.metrics.Exposition;
import dev.orrery.server.metrics.HttpTraffic;
import dev.orrery.server.metrics.QueryMetrics;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The endpoints for operators: metrics, the API's description, diagnosis and reloading. */
final class OperatorApi {
    private final Agent agent;
    private final DaemonControl control;
    private final HttpTraffic traffic;

    OperatorApi(Agent agent, DaemonControl control, HttpTraffic traffic) {
        this.agent = agent;
        this.control = control;
        this.traffic = traffic;
    }

    List<Endpoint> endpoints() {
        return List.of(
                Endpoint.onWorker("GET /metrics", this::metrics),
                Endpoint.onWorker("GET /metrics/queries", this::queryMetrics),
                Endpoint.onWorker("GET /v1/openapi.yaml", OperatorApi::description),
                Endpoint.onWorker("POST /v1/doctor", this::doctor),
                Endpoint.onWorker("POST /v1/reload", this::reload));
    }

    private HttpReply metrics(ApiRequest request) {
        request.parameters();
        return HttpReply.of(Exposition.TYPE, AgentMetrics.of(agent, traffic));
    }

    private HttpReply queryMetrics(ApiRequest request) {
        ApiRequest.Fields parameters = request.parameters("name", "zone");
        AgentRuntime runtime = AgentInternals.of(agent);
        List<String> names = runtime.queryNames();
        if (parameters.has("name")) {
            Set<String> wanted = Arrays.stream(parameters.text("name").split(",", -1))
                    .map(Names::query)
                    .collect(Collectors.toSet());
            names = names.stream().filter(wanted::contains).toList();
            if (names.size() < wanted.size()) {
                names.forEach(wanted::remove);
                throw new OrreryException(NOT_FOUND, "there is no standing query named " + String.join(" or ", wanted));
            }
        }
        try (Reservation held = runtime.memory.open()) {
            return HttpReply.of(Exposition.TYPE, QueryMetrics.of(agent, names, Names.zone(parameters.zone()), held))
                    .encoded(runtime.memory);
        }
    }

    private static HttpReply description(ApiRequest request) {
        request.parameters();
        try (InputStream in = requireNonNull(OperatorApi.class.getResourceAsStream("openapi.yaml"))) {
            return HttpReply.of("application/yaml", new String(in.readAllBytes(), UTF_8).stripTrailing());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private HttpReply doctor(ApiRequest request) {
        request.parameters();
        return HttpReply.ok(DaemonControl.json(control.diagnose()));
    }

    private HttpReply reload(ApiRequest request) {
        request.parameters();
        DaemonControl.Reloaded done = control.reload();
        return HttpReply.ok(Json.object("changed", done.changed(), "warnings", done.warnings()));
    }
}
