package dev.orrery.server;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.protocol.KeyReport;
import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.Value;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The endpoints for cluster keys and revocations. None of them ever returns a key. */
final class TrustApi {
    private final Agent agent;

    TrustApi(Agent agent) {
        this.agent = agent;
    }

    Map<String, Map<String, Router.Endpoint>> routes() {
        return Map.of(
                "/v1/keys",
                Map.of("GET", (request, name) -> keys(request), "POST", (request, name) -> install(request)),
                "/v1/keys/NAME",
                Map.of("DELETE", this::remove),
                "/v1/keys/NAME/use",
                Map.of("POST", this::use),
                "/v1/certificates/NAME/signed",
                Map.of("GET", this::signed),
                "/v1/revocations",
                Map.of("GET", (request, name) -> revocations(request), "POST", (request, name) -> revoke(request)));
    }

    private Reply keys(Request request) {
        request.parameters();
        return reply(agent.trust().keys());
    }

    private Reply install(Request request) {
        return reply(agent.trust().installKey(request.fields("key").text("key")));
    }

    private Reply use(Request request, String id) {
        request.parameters();
        return reply(agent.trust().useKey(id));
    }

    private Reply remove(Request request, String id) {
        String force = request.parameters("force").text("force", "false");
        if (!force.matches("true|false")) {
            throw new OrreryException(BAD_INPUT, "the parameter \"force\" must be true or false");
        }
        return reply(agent.trust().removeKey(id, Boolean.parseBoolean(force)));
    }

    private Reply signed(Request request, String certificate) {
        request.parameters();
        return Reply.ok(Value.of(Map.of("entries", agent.trust().signedUnder(certificate)))
                .toJson());
    }

    private Reply revocations(Request request) {
        request.parameters();
        List<List<String>> rows = agent.trust().revoked().entrySet().stream()
                .sorted(Map.Entry.comparingByValue())
                .map(revoked -> List.of(revoked.getValue(), revoked.getKey().toString()))
                .toList();
        return Reply.ok(Value.of(table(List.of("name", "certificate"), rows)).toJson());
    }

    private Reply revoke(Request request) {
        agent.trust().spread(request.fields("revocation").text("revocation"));
        return Reply.ok("{}");
    }

    private static Reply reply(KeyReport report) {
        Map<String, Object> json = table(
                List.of("id", "installed", "used"),
                report.keys().stream()
                        .map(key -> List.<Object>of(key.id(), key.installed(), key.used()))
                        .toList());
        json.put("hosts", report.hosts());
        json.put("lagging", report.lagging());
        json.put("missing", report.missing());
        json.put("failed", report.failed());
        return Reply.ok(Value.of(json).toJson());
    }

    private static Map<String, Object> table(List<String> columns, List<?> rows) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("columns", columns);
        json.put("rows", rows);
        return json;
    }
}
