package dev.orrery.server;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Question;
import dev.orrery.agent.Subscription;
import dev.orrery.protocol.Answer;
import dev.orrery.protocol.Consistency;
import dev.orrery.protocol.Member;
import dev.orrery.protocol.Names;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.Roster;
import dev.orrery.protocol.Staleness;
import dev.orrery.sql.Value;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.hc.core5.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/** What each endpoint does. */
final class Api {
    private static final String DONE = "{}";
    private static final String MAX_AGE = "max_age_ms";

    final MeshApi mesh;
    final TrustApi trust;
    final CoordinationApi coordination;

    private final Agent agent;
    private final Runnable leave;
    private final AnswerCache answers = new AnswerCache();
    private final Set<EventStream> streams = ConcurrentHashMap.newKeySet();

    Api(Agent agent, Runnable leave) {
        this.agent = agent;
        this.leave = leave;
        this.mesh = new MeshApi(agent);
        this.trust = new TrustApi(agent);
        this.coordination = new CoordinationApi(agent);
    }

    Reply health() {
        return Reply.ok("{\"status\":\"serving\"}");
    }

    /** Anyone may ask, so it does not give the reason, which names peers. */
    Reply readiness() {
        return agent.isJoined()
                ? Reply.ok("{\"status\":\"joined\"}")
                : Reply.error(
                        HttpStatus.SC_SERVICE_UNAVAILABLE, "the agent has not joined: its log, or any query, says why");
    }

    Reply attributes(Request request) {
        request.parameters();
        return Reply.ok(new Value.Obj(agent.attributes()).toJson());
    }

    /** The body is the attributes alone, so the settings are in the URL. */
    Reply set(Request request) {
        Request.Fields settings = request.parameters("ttl_ms", "tolerance", "tolerance_percent");
        Staleness staleness = new Staleness(
                settings.has("ttl_ms") ? Duration.ofMillis(settings.whole("ttl_ms", 0)) : null,
                number(settings, "tolerance"),
                number(settings, "tolerance_percent"));
        agent.store(new Request(request.method(), request.path(), request.body()).object(), staleness);
        return Reply.ok(DONE);
    }

    Reply query(Request request) {
        return Reply.ok(AnswerJson.of(agent.query(question(request))));
    }

    Reply explain(Request request) {
        return Reply.ok(AnswerJson.of(agent.explain(question(request))));
    }

    Reply queries(Request request) {
        request.parameters();
        return Reply.ok(agent.queries().stream()
                .map(query -> "[" + Json.quote(query.name()) + "," + Json.quote(query.sql()) + "]")
                .collect(Collectors.joining(",", "{\"columns\":[\"name\",\"sql\"],\"rows\":[", "]}")));
    }

    Reply install(Request request, String name) {
        Request.Fields fields = request.fields("sql", "params", "replace");
        Object[] parameters = parameters(fields).toArray();
        if (fields.flag("replace")) {
            agent.replace(name, fields.text("sql"), parameters);
        } else {
            agent.install(name, fields.text("sql"), parameters);
        }
        return Reply.ok(DONE);
    }

    Reply uninstall(Request request, String name) {
        request.parameters();
        agent.uninstall(name);
        return Reply.ok(DONE);
    }

    /** What {@link #get} would reply, if that takes no waiting. */
    @Nullable
    Reply peek(Request request, String name) {
        Request.Fields parameters = request.parameters("zone", MAX_AGE);
        return parameters.has(MAX_AGE)
                ? null
                : agent.peek(name, zone(parameters))
                        .map(answer -> Reply.ok(answers.json(name, answer)))
                        .orElse(null);
    }

    Reply get(Request request, String name) {
        Request.Fields parameters = request.parameters("zone", MAX_AGE);
        Answer answer = parameters.has(MAX_AGE)
                ? agent.get(name, zone(parameters), Duration.ofMillis(parameters.whole(MAX_AGE, 0)))
                : agent.get(name, zone(parameters));
        return Reply.ok(answers.json(name, answer));
    }

    Reply watch(Request request, String name) {
        EventStream stream = new EventStream(answer -> answers.json(name, answer));
        Subscription subscription = agent.watch(name, zone(request.parameters("zone")), stream);
        streams.add(stream);
        stream.whenReleased(() -> {
            streams.remove(stream);
            subscription.close();
        });
        return new Reply(HttpStatus.SC_OK, Map.of(), stream);
    }

    Reply members(Request request) {
        Request.Fields parameters = request.parameters("zone", "status");
        String zone = Names.zone(parameters.text("zone", Names.ROOT));
        String wanted = parameters.text("status", "");
        if (!List.of("", "alive", "failed").contains(wanted)) {
            throw new OrreryException(BAD_INPUT, "the status '" + wanted + "' is unknown: use alive or failed");
        }
        Roster roster = agent.members(zone);
        List<List<Value>> rows = roster.members().stream()
                .filter(member -> wanted.isEmpty() || wanted.equals(status(member)))
                .sorted(Comparator.comparing(Member::name))
                .map(member -> List.of(
                        Value.of(member.name()),
                        member.address().isEmpty() ? Value.NULL : Value.of(member.address()),
                        Value.of(status(member)),
                        Value.of(member.hosts())))
                .toList();
        List<String> columns = List.of("name", "address", "status", "hosts");
        long alive = count(roster, Member.Status.ALIVE);
        long failed = count(roster, Member.Status.FAILED);
        return Reply.ok(AnswerJson.of(new Answer(zone, columns, rows, alive, roster.missing(), failed, 0, List.of())));
    }

    Reply forget(Request request) {
        agent.forget(request.fields("name").text("name"));
        return Reply.ok(DONE);
    }

    Reply leave(Request request) {
        request.parameters();
        leave.run();
        return Reply.ok(DONE);
    }

    void keepStreamsAlive() {
        streams.forEach(EventStream::keepAlive);
        coordination.keepStreamsAlive();
    }

    void endStreams(OrreryException reason) {
        streams.forEach(stream -> stream.ended(reason));
        coordination.endStreams(reason);
    }

    private static String zone(Request.Fields fields) {
        return fields.text("zone", Names.ROOT);
    }

    private static Question question(Request request) {
        Request.Fields fields = request.fields("sql", "params", "zone", "consistency");
        String level = fields.text("consistency", "fresh");
        Consistency consistency = switch (level.toLowerCase(Locale.ROOT)) {
            case "fresh" -> Consistency.FRESH;
            case "snapshot" -> Consistency.SNAPSHOT;
            default ->
                throw new OrreryException(
                        BAD_INPUT, "the consistency '" + level + "' is unknown: use fresh or snapshot");
        };
        return new Question(fields.text("sql"), parameters(fields), zone(fields), consistency);
    }

    private static List<Value> parameters(Request.Fields fields) {
        if (fields.values().get("params") instanceof Value.Array array) {
            return array.items();
        }
        if (fields.has("params")) {
            throw new OrreryException(BAD_INPUT, "the field \"params\" must be a list, with a value for each ?");
        }
        return List.of();
    }

    private static double number(Request.Fields parameters, String name) {
        if (Value.parse(parameters.text(name, "0")) instanceof Value.Numeric number) {
            return number.doubleValue();
        }
        throw new OrreryException(BAD_INPUT, "the parameter " + name + " must be a number, such as 0.5");
    }

    private static String status(Member member) {
        return member.status().name().toLowerCase(Locale.ROOT);
    }

    private static long count(Roster roster, Member.Status status) {
        return roster.members().stream()
                .filter(member -> member.status() == status)
                .mapToLong(Member::hosts)
                .sum();
    }
}
