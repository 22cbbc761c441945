package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Question;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.runtime.AgentRuntime;
import dev.orrery.api.Answer;
import dev.orrery.api.Consistency;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** The endpoints for one-off and standing queries. */
final class QueryApi {
    private static final String MAX_AGE = "max_age_ms";

    private final Agent agent;
    private final EventStreams streams;
    private final AnswerJsonCache answers;
    private final AgentRuntime runtime;

    QueryApi(Agent agent, EventStreams streams) {
        this.agent = agent;
        this.streams = streams;
        this.runtime = AgentInternals.of(agent);
        this.answers = new AnswerJsonCache(runtime.memory.caches(), () -> NANOSECONDS.toMillis(System.nanoTime()));
    }

    List<Endpoint> endpoints() {
        return List.of(
                Endpoint.onWorker("POST /v1/query", this::query),
                Endpoint.onWorker("POST /v1/explain", this::explain),
                Endpoint.onWorker("GET /v1/queries", this::queries),
                Endpoint.onWorker("PUT /v1/queries/NAME", this::install),
                Endpoint.onWorker("DELETE /v1/queries/NAME", this::uninstall),
                Endpoint.onWorker("GET /v1/queries/NAME", this::get).unlessImmediate(this::peek),
                Endpoint.onWorker("GET /v1/queries/NAME/watch", this::watch));
    }

    /** Frees the cached JSON that has expired. */
    void expireAnswers() {
        answers.expire();
    }

    private HttpReply query(ApiRequest request) {
        Question question = question(request);
        return answer(question, (node, query) -> node.query(query, question.zone(), question.consistency()));
    }

    private HttpReply explain(ApiRequest request) {
        Question question = question(request);
        return answer(question, (node, query) -> node.explain(query, question.zone(), question.consistency()));
    }

    /** Unlike {@link Agent#query}, it keeps the answer in the budget until it has been encoded. */
    private HttpReply answer(Question question, BiFunction<Node, Query, CompletableFuture<Reading>> ask) {
        try (Reservation held = runtime.memory.open()) {
            Answer answer = runtime.query(question.sql(), question.parameters(), held, ask);
            return HttpReply.ok(AnswerJson.of(answer)).encoded(runtime.memory);
        }
    }

    private HttpReply reply(String name, Answer answer) {
        return HttpReply.of(HttpReply.JSON, out -> answers.write(name, answer, out));
    }

    private HttpReply queries(ApiRequest request) {
        request.parameters();
        try (Reservation held = runtime.memory.open()) {
            return HttpReply.table(
                            List.of("name", "sql"),
                            runtime.queries(held).stream().map(query -> List.of(query.name(), query.sql())))
                    .encoded(runtime.memory);
        }
    }

    private HttpReply install(ApiRequest request) {
        String name = request.name();
        ApiRequest.Fields fields = request.fields("sql", "params", "replace");
        Object[] parameters = parameters(fields).toArray();
        if (fields.flag("replace")) {
            agent.replace(name, fields.text("sql"), parameters);
        } else {
            agent.install(name, fields.text("sql"), parameters);
        }
        return HttpReply.done();
    }

    private HttpReply uninstall(ApiRequest request) {
        request.parameters();
        agent.uninstall(request.name());
        return HttpReply.done();
    }

    /** The reply of {@link #get} if it is available without waiting, or else null. */
    private @Nullable HttpReply peek(ApiRequest request) {
        String name = request.name();
        ApiRequest.Fields parameters = request.parameters("zone", MAX_AGE);
        return parameters.has(MAX_AGE)
                ? null
                : runtime.peek(name, parameters.zone())
                        .map(answer -> reply(name, answer))
                        .orElse(null);
    }

    private HttpReply get(ApiRequest request) {
        String name = request.name();
        ApiRequest.Fields parameters = request.parameters("zone", MAX_AGE);
        Answer answer = parameters.has(MAX_AGE)
                ? agent.get(name, parameters.zone(), parameters.millis(MAX_AGE, 0))
                : agent.get(name, parameters.zone());
        return reply(name, answer);
    }

    private HttpReply watch(ApiRequest request) {
        String name = request.name();
        AnswerStream stream = new AnswerStream(runtime.memory, answer -> answers.get(name, answer));
        ApiRequest.Fields parameters = request.parameters("zone", "allow_partial");
        return streams.open(
                stream,
                parameters.flag("allow_partial")
                        ? agent.watchPartial(name, parameters.zone(), stream)
                        : agent.watch(name, parameters.zone(), stream));
    }

    private static Question question(ApiRequest request) {
        ApiRequest.Fields fields = request.fields("sql", "params", "zone", "consistency");
        String level = fields.text("consistency", "fresh");
        Consistency consistency = switch (level.toLowerCase(Locale.ROOT)) {
            case "fresh" -> Consistency.FRESH;
            case "snapshot" -> Consistency.SNAPSHOT;
            default ->
                throw new OrreryException(
                        BAD_INPUT, "the consistency '" + level + "' is unknown: use fresh or snapshot");
        };
        return new Question(fields.text("sql"), parameters(fields), fields.zone(), consistency);
    }

    private static List<Value> parameters(ApiRequest.Fields fields) {
        if (fields.values().get("params") instanceof Value.Array array) {
            return array.items();
        }
        if (fields.has("params")) {
            throw new OrreryException(BAD_INPUT, "the field \"params\" must be a list, with a value for each ?");
        }
        return List.of();
    }
}
