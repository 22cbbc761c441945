package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.api.Answer;
import dev.orrery.api.Connectivity;
import dev.orrery.api.Coverage;
import dev.orrery.api.Member;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Roster;
import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.hc.core5.http.HttpStatus;

/** The endpoints for this agent's health and attributes, and for its cluster's members. */
final class AgentApi {
    private static final String UNREACHABLE =
            "other hosts cannot reach the agent at the address that it advertises: its log, or `orrery doctor`, says more";

    private final Agent agent;
    private final Runnable leave;

    AgentApi(Agent agent, Runnable leave) {
        this.agent = agent;
        this.leave = leave;
    }

    List<Endpoint> endpoints() {
        return List.of(
                Endpoint.atOnce("GET /healthz", request -> health()),
                Endpoint.atOnce("GET /readyz", this::readiness),
                Endpoint.onWorker("GET /v1/attributes", this::attributes),
                Endpoint.onWorker("POST /v1/attributes", this::set),
                Endpoint.onWorker("GET /v1/members", this::members),
                Endpoint.onWorker("POST /v1/forget", this::forget),
                Endpoint.onWorker("POST /v1/leave", this::leave));
    }

    /**
     * An agent that is cut off is still healthy: a restart would not reconnect it, and would lose its last good
     * answers.
     */
    private HttpReply health() {
        return agent.fault().isPresent()
                ? HttpReply.error(HttpStatus.SC_SERVICE_UNAVAILABLE, "the agent failed unexpectedly: see its log")
                : HttpReply.ok(Json.object("status", "serving"));
    }

    /** This needs no token, so the reply omits why the agent has not joined, which would reveal its peers' names. */
    private HttpReply readiness(ApiRequest request) {
        if (!agent.isJoined()) {
            return HttpReply.error(
                    HttpStatus.SC_SERVICE_UNAVAILABLE, "the agent has not joined: its log, or any query, says why");
        }
        boolean unreachable = AgentInternals.of(agent).unreachableReason().isPresent();
        if (unreachable && !allowsPartial(request)) {
            return HttpReply.error(HttpStatus.SC_SERVICE_UNAVAILABLE, UNREACHABLE);
        }
        // An agent that restarted and finds no peers counts as ready. Otherwise a fleet whose hosts start one at a
        // time, each waiting for the last to be ready, could never restart.
        Connectivity connectivity = agent.connectivity();
        if (connectivity == Connectivity.CUT_OFF && !allowsPartial(request)) {
            return HttpReply.error(HttpStatus.SC_SERVICE_UNAVAILABLE, Connectivity.CUT_OFF.explanation());
        }
        Map<String, Value> fields = new LinkedHashMap<>(Map.of("status", Value.of("joined")));
        if (connectivity.isCutOff()) {
            fields.put("cut_off", Value.of(connectivity.explanation()));
        }
        if (unreachable) {
            fields.put("unreachable", Value.of(UNREACHABLE));
        }
        return HttpReply.ok(new Value.Obj(fields));
    }

    /** Health checkers may add parameters of their own, so unknown ones are not refused here. */
    private static boolean allowsPartial(ApiRequest request) {
        return request.target().matches(".*[?&]allow_partial=true(&.*)?");
    }

    private HttpReply attributes(ApiRequest request) {
        request.parameters();
        return HttpReply.ok(new Value.Obj(agent.attributes()));
    }

    /** The body holds only the attributes, so the time to live and the tolerance are URL parameters. */
    private HttpReply set(ApiRequest request) {
        ApiRequest.Fields settings = request.parameters("ttl_ms", "tolerance", "tolerance_percent");
        Staleness staleness = new Staleness(
                settings.has("ttl_ms") ? settings.millis("ttl_ms", 0) : null,
                number(settings, "tolerance"),
                number(settings, "tolerance_percent"));
        agent.store(request.withTarget(request.path()).object(), staleness);
        return HttpReply.done();
    }

    private HttpReply members(ApiRequest request) {
        ApiRequest.Fields parameters = request.parameters("zone", "status");
        String zone = Names.zone(parameters.zone());
        String wanted = parameters.text("status", "");
        if (!List.of("", "alive", "failed", "left").contains(wanted)) {
            throw new OrreryException(BAD_INPUT, "the status '" + wanted + "' is unknown: use alive, failed or left");
        }
        Roster roster = agent.members(zone);
        List<List<Value>> rows = (wanted.equals("left") ? roster.left() : roster.members())
                .stream()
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
        return HttpReply.ok(AnswerJson.of(
                new Answer(zone, columns, rows, new Coverage(alive, roster.missing(), failed), 0, List.of())));
    }

    private HttpReply forget(ApiRequest request) {
        agent.forget(request.fields("name").text("name"));
        return HttpReply.done();
    }

    private HttpReply leave(ApiRequest request) {
        request.parameters();
        leave.run();
        return HttpReply.done();
    }

    private static double number(ApiRequest.Fields parameters, String name) {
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
