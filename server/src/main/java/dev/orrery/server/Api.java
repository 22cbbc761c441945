package dev.orrery.server;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Subscription;
import dev.orrery.protocol.Answer;
import dev.orrery.protocol.Member;
import dev.orrery.protocol.Names;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.Roster;
import dev.orrery.sql.Value;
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

    final MeshApi mesh;
    final CoordinationApi coordination;

    private final Agent agent;
    private final Runnable leave;
    private final AnswerCache answers = new AnswerCache();
    private final Set<EventStream> streams = ConcurrentHashMap.newKeySet();

    Api(Agent agent, Runnable leave) {
        this.agent = agent;
        this.leave = leave;
        this.mesh = new MeshApi(agent);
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

    Reply set(Request request) {
        agent.store(request.object());
        return Reply.ok(DONE);
    }

    Reply query(Request request) {
        Request.Fields fields = request.fields("sql", "zone", "consistency");
        String consistency = fields.text("consistency", "fresh");
        if (!consistency.equals("fresh")) {
            String fault = consistency.equals("snapshot") ? "is not supported yet" : "is unknown";
            throw new OrreryException(BAD_INPUT, "the consistency '" + consistency + "' " + fault + ": use fresh");
        }
        return Reply.ok(AnswerJson.of(agent.query(fields.text("sql"), fields.text("zone", Names.ROOT))));
    }

    Reply queries(Request request) {
        request.parameters();
        return Reply.ok(agent.queries().stream()
                .map(query -> "[" + Json.quote(query.name()) + "," + Json.quote(query.sql()) + "]")
                .collect(Collectors.joining(",", "{\"columns\":[\"name\",\"sql\"],\"rows\":[", "]}")));
    }

    Reply install(Request request, String name) {
        Request.Fields fields = request.fields("sql", "replace");
        if (fields.flag("replace")) {
            agent.replace(name, fields.text("sql"));
        } else {
            agent.install(name, fields.text("sql"));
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
        return agent.peek(name, zone(request))
                .map(answer -> Reply.ok(answers.json(name, answer)))
                .orElse(null);
    }

    Reply get(Request request, String name) {
        return Reply.ok(answers.json(name, agent.get(name, zone(request))));
    }

    Reply watch(Request request, String name) {
        EventStream stream = new EventStream(answer -> answers.json(name, answer));
        Subscription subscription = agent.watch(name, zone(request), stream);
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

    private static String zone(Request request) {
        return request.parameters("zone").text("zone", Names.ROOT);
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
