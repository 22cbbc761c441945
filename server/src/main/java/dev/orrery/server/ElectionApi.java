package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;

import dev.orrery.agent.Coordinator;
import dev.orrery.agent.NamedElection;
import dev.orrery.agent.Subscription;
import dev.orrery.api.Leadership;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The endpoints for named elections. A client is a candidate for as long as its stream is open. */
final class ElectionApi {
    private final Coordinator coordinator;
    private final EventStreams streams;

    /** The action that withdraws each candidacy that has an id, by election name and id. */
    private final Map<List<String>, Runnable> resignations = new ConcurrentHashMap<>();

    ElectionApi(Coordinator coordinator, EventStreams streams) {
        this.coordinator = coordinator;
        this.streams = streams;
    }

    List<Endpoint> endpoints() {
        return List.of(
                Endpoint.onWorker("GET /v1/elections/NAME", this::leader),
                Endpoint.onWorker("POST /v1/elections/NAME", this::stand),
                Endpoint.onWorker("DELETE /v1/elections/NAME", this::resign),
                Endpoint.onWorker("GET /v1/elections/NAME/watch", this::watchLeader));
    }

    private HttpReply leader(ApiRequest request) {
        return HttpReply.ok(CoordinationJson.of(
                election(request.name(), request.parameters("zone")).leader()));
    }

    private HttpReply watchLeader(ApiRequest request) {
        LosslessStream stream = new LosslessStream(streams.memory);
        return streams.open(
                stream,
                election(request.name(), request.parameters("zone"))
                        .watch(now -> stream.post("", CoordinationJson.of(now))));
    }

    private HttpReply stand(ApiRequest request) {
        String name = request.name();
        ApiRequest.Fields fields = request.fields("zone", "priority", "id");
        LosslessStream stream = new LosslessStream(streams.memory);
        long priority = fields.whole("priority", 0);
        List<String> key = List.of(name.toLowerCase(Locale.ROOT), fields.text("id", ""));
        Subscription candidacy = election(name, fields).stand(priority, now -> tell(stream, now));
        Runnable resign = () -> {
            candidacy.close();
            stream.finish();
        };
        if (fields.has("id") && resignations.putIfAbsent(key, resign) != null) {
            candidacy.close();
            throw new OrreryException(CONFLICT, "another candidate on this host has that id");
        }
        stream.whenReleased(() -> resignations.remove(key, resign));
        return streams.open(stream, candidacy);
    }

    /**
     * Sends a change of leadership. For a leader it also prepares a final "not leading" event, since the server may
     * stop before the agent does and must not leave the client believing that it leads.
     */
    private static void tell(LosslessStream stream, Leadership now) {
        Value resigned = CoordinationJson.of(now.resigned());
        if (now.leading()) {
            stream.beforeEnd(resigned);
        }
        stream.post("", CoordinationJson.of(now));
        stream.beforeEnd(now.leading() ? resigned : null);
    }

    private HttpReply resign(ApiRequest request) {
        Runnable resign = resignations.remove(List.of(
                request.name().toLowerCase(Locale.ROOT),
                request.parameters("id").text("id")));
        if (resign == null) {
            throw new OrreryException(NOT_FOUND, "no candidate on this host has that id");
        }
        resign.run();
        return HttpReply.done();
    }

    private NamedElection election(String name, ApiRequest.Fields fields) {
        return coordinator.election(name).in(fields.zone());
    }
}
