package dev.orrery.server;

import dev.orrery.agent.Coordinator;
import dev.orrery.agent.Verdict;
import dev.orrery.api.Value;
import java.util.List;
import java.util.Locale;

/** The endpoints that find hosts: the nearest, the least loaded, and those that break an invariant. */
final class SearchApi {
    private final Coordinator coordinator;

    SearchApi(Coordinator coordinator) {
        this.coordinator = coordinator;
    }

    List<Endpoint> endpoints() {
        return List.of(
                Endpoint.onWorker("POST /v1/locate", this::locate),
                Endpoint.onWorker("POST /v1/place", this::place),
                Endpoint.onWorker("GET /v1/checks", this::checks),
                Endpoint.onWorker("GET /v1/checks/NAME", this::breaches),
                Endpoint.onWorker("PUT /v1/checks/NAME", this::check),
                Endpoint.onWorker("DELETE /v1/checks/NAME", this::uncheck));
    }

    private HttpReply locate(ApiRequest request) {
        ApiRequest.Fields fields = request.fields("where", "limit");
        return HttpReply.ok(AnswerJson.of(coordinator.locate(fields.text("where"), fields.whole("limit", 1))));
    }

    private HttpReply place(ApiRequest request) {
        ApiRequest.Fields fields = request.fields("by", "where", "count", "spread");
        return HttpReply.ok(AnswerJson.of(coordinator.place(
                fields.text("by"), fields.text("where", ""), fields.whole("count", 1), fields.text("spread", ""))));
    }

    private HttpReply checks(ApiRequest request) {
        request.parameters();
        return HttpReply.table(
                List.of("name", "sql"),
                coordinator.checks().stream().map(invariant -> List.of(invariant.name(), invariant.sql())));
    }

    private HttpReply check(ApiRequest request) {
        String name = request.name();
        ApiRequest.Fields fields = request.fields("sql", "replace", "allow_partial");
        boolean allowPartial = fields.flag("allow_partial");
        coordinator.check(name, fields.text("sql"), fields.flag("replace"));
        return verdict(name, allowPartial);
    }

    private HttpReply breaches(ApiRequest request) {
        return verdict(request.name(), request.parameters("allow_partial").flag("allow_partial"));
    }

    private HttpReply verdict(String name, boolean allowPartial) {
        Verdict verdict = coordinator.verdict(name);
        Value.Obj answer = AnswerJson.of(allowPartial ? verdict.answer() : verdict.breaches());
        String status = verdict.status().name().toLowerCase(Locale.ROOT);
        return HttpReply.ok(Json.merge(Json.object("verdict", status), answer));
    }

    private HttpReply uncheck(ApiRequest request) {
        request.parameters();
        coordinator.uncheck(request.name());
        return HttpReply.done();
    }
}
