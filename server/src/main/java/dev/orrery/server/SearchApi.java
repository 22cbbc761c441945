package dev.orrery.server;

import dev.orrery.agent.Coordinator;
import dev.orrery.agent.Verdict;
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

    private Reply locate(Request request) {
        Request.Fields fields = request.fields("where", "limit");
        return Reply.ok(AnswerJson.of(coordinator.locate(fields.text("where"), fields.whole("limit", 1))));
    }

    private Reply place(Request request) {
        Request.Fields fields = request.fields("by", "where", "count", "spread");
        return Reply.ok(AnswerJson.of(coordinator.place(
                fields.text("by"), fields.text("where", ""), fields.whole("count", 1), fields.text("spread", ""))));
    }

    private Reply checks(Request request) {
        request.parameters();
        return Reply.table(
                List.of("name", "sql"),
                coordinator.checks().stream().map(invariant -> List.of(invariant.name(), invariant.sql())));
    }

    private Reply check(Request request) {
        String name = request.name();
        Request.Fields fields = request.fields("sql", "replace", "allow_partial");
        boolean allowPartial = fields.flag("allow_partial");
        coordinator.check(name, fields.text("sql"), fields.flag("replace"));
        return verdict(name, allowPartial);
    }

    private Reply breaches(Request request) {
        return verdict(request.name(), request.parameters("allow_partial").flag("allow_partial"));
    }

    private Reply verdict(String name, boolean allowPartial) {
        Verdict verdict = coordinator.verdict(name);
        String answer = AnswerJson.of(allowPartial ? verdict.answer() : verdict.breaches());
        String status = verdict.status().name().toLowerCase(Locale.ROOT);
        return Reply.ok("{\"verdict\":" + Json.quote(status) + "," + answer.substring(1));
    }

    private Reply uncheck(Request request) {
        request.parameters();
        coordinator.uncheck(request.name());
        return Reply.done();
    }
}
