package dev.orrery.server;

import dev.orrery.agent.Agent;
import dev.orrery.api.KeyReport;
import dev.orrery.api.Value;
import java.util.List;
import java.util.Map;

/** The endpoints for cluster keys and revocations. None of them ever returns a key. */
final class TrustApi {
    private final Agent agent;

    TrustApi(Agent agent) {
        this.agent = agent;
    }

    List<Endpoint> endpoints() {
        return List.of(
                Endpoint.onWorker("GET /v1/keys", this::keys),
                Endpoint.onWorker("POST /v1/keys", this::install),
                Endpoint.onWorker("POST /v1/keys/NAME/use", this::use),
                Endpoint.onWorker("DELETE /v1/keys/NAME", this::remove),
                Endpoint.onWorker("GET /v1/certificates/NAME/signed", this::signed),
                Endpoint.onWorker("GET /v1/revocations", this::revocations),
                Endpoint.onWorker("POST /v1/revocations", this::revoke));
    }

    private HttpReply keys(ApiRequest request) {
        request.parameters();
        return reply(agent.trust().keys());
    }

    private HttpReply install(ApiRequest request) {
        return reply(agent.trust().installKey(request.fields("key").text("key")));
    }

    private HttpReply use(ApiRequest request) {
        request.parameters();
        return reply(agent.trust().useKey(request.name()));
    }

    private HttpReply remove(ApiRequest request) {
        return reply(agent.trust()
                .removeKey(request.name(), request.parameters("force").flag("force")));
    }

    private HttpReply signed(ApiRequest request) {
        request.parameters();
        return HttpReply.ok(Json.object("entries", agent.trust().signedUnder(request.name())));
    }

    private HttpReply revocations(ApiRequest request) {
        request.parameters();
        return HttpReply.table(
                List.of("name", "certificate"),
                agent.trust().revoked().entrySet().stream()
                        .sorted(Map.Entry.comparingByValue())
                        .map(revoked -> List.of(revoked.getValue(), revoked.getKey())));
    }

    private HttpReply revoke(ApiRequest request) {
        agent.trust().spread(request.fields("revocation").text("revocation"));
        return HttpReply.done();
    }

    private static HttpReply reply(KeyReport report) {
        Value.Obj keys = Json.table(
                List.of("id", "installed", "used"),
                report.keys().stream()
                        .map(key -> List.<Object>of(key.id(), key.installed(), key.used()))
                        .toList());
        return HttpReply.ok(Json.merge(
                keys,
                Json.object(
                        "hosts",
                        report.hosts(),
                        "lagging",
                        report.lagging(),
                        "missing",
                        report.missing(),
                        "failed",
                        report.failed(),
                        "left",
                        report.left())));
    }
}
