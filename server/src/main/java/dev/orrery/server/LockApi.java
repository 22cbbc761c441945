package dev.orrery.server;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.agent.Agent;
import dev.orrery.agent.Locks;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.api.VoterStatus;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The endpoints for locks and voters. A request that waits for a lock holds no thread. */
final class LockApi {
    /** Shorter than the idle timeouts of common clients and proxies. */
    private static final long MAX_WAIT_MILLIS = 30_000;

    private static final int MAX_BODY_BYTES = 4096;

    private final Locks locks;

    LockApi(Agent agent) {
        this.locks = agent.locks();
    }

    List<Endpoint> endpoints() {
        return List.of(
                Endpoint.onWorker("GET /v1/locks", this::list),
                Endpoint.onWorker("POST /v1/locks/NAME", this::take),
                Endpoint.onWorker("POST /v1/locks/NAME/renew", this::renew),
                Endpoint.onWorker("POST /v1/locks/NAME/release", this::release),
                Endpoint.onWorker("GET /v1/voters", this::voters),
                Endpoint.onWorker("POST /v1/voters/replace", this::replaceVoter));
    }

    private HttpReply list(ApiRequest request) {
        request.parameters();
        return HttpReply.table(
                List.of("name", "holder", "fence", "waiting"),
                locks.list().stream().map(lock -> List.of(lock.name(), lock.holder(), lock.fence(), lock.waiting())));
    }

    private HttpReply take(ApiRequest request) {
        ApiRequest.Fields fields = fields(request, "ttl_ms", "wait_ms", "queue");
        Duration ttl = fields.millis("ttl_ms", Locks.DEFAULT_TTL.toMillis());
        return DeferredReply.of(locks.take(request.name(), ttl, wait(fields), fields.flag("queue")), LockApi::json);
    }

    private HttpReply renew(ApiRequest request) {
        ApiRequest.Fields fields = fields(request, "lease", "wait_ms");
        return DeferredReply.of(locks.renew(request.name(), fields.text("lease"), wait(fields)), LockApi::json);
    }

    private HttpReply release(ApiRequest request) {
        return DeferredReply.of(
                locks.release(request.name(), fields(request, "lease").text("lease")), done -> HttpReply.done());
    }

    private HttpReply voters(ApiRequest request) {
        request.parameters();
        List<VoterStatus> voters = locks.voters();
        List<List<?>> rows = voters.stream()
                .<List<?>>map(voter -> Arrays.asList(
                        voter.name(),
                        voter.role().name().toLowerCase(Locale.ROOT),
                        voter.problem().isEmpty() ? null : voter.problem()))
                .toList();
        boolean healthy = voters.stream().allMatch(voter -> voter.problem().isEmpty())
                && voters.stream().anyMatch(voter -> voter.role() == VoterStatus.Role.LEADER);
        return HttpReply.ok(
                Json.merge(Json.table(List.of("name", "status", "problem"), rows), Json.object("healthy", healthy)));
    }

    private HttpReply replaceVoter(ApiRequest request) {
        ApiRequest.Fields fields = request.fields("name", "with");
        locks.replaceVoter(fields.text("name"), fields.text("with", fields.text("name")));
        return HttpReply.done();
    }

    /** Reads the body's fields. An empty body counts as an empty object. */
    private static ApiRequest.Fields fields(ApiRequest request, String... known) {
        if (request.body().length > MAX_BODY_BYTES) {
            throw new OrreryException(BAD_INPUT, "a request for a lock is limited to " + MAX_BODY_BYTES + " bytes");
        }
        if (request.body().length > 0) {
            return request.fields(known);
        }
        request.parameters();
        return new ApiRequest.Fields(Map.of());
    }

    private static Duration wait(ApiRequest.Fields fields) {
        long millis = fields.whole("wait_ms", 0);
        if (millis < 0 || millis > MAX_WAIT_MILLIS) {
            throw new OrreryException(
                    BAD_INPUT,
                    "wait_ms must be from 0 to " + MAX_WAIT_MILLIS + ": to wait longer, set \"queue\" and renew");
        }
        return Duration.ofMillis(millis);
    }

    /**
     * A claim that is still queued is not given its fencing token, so that the client cannot mistake itself for the
     * holder.
     */
    private static HttpReply json(Locks.Ticket ticket) {
        return HttpReply.ok(Json.object(
                "name",
                ticket.name(),
                "held",
                ticket.held(),
                "lease",
                ticket.lease(),
                ticket.held() ? "fence" : "holder",
                ticket.held() ? Value.of(ticket.fence()) : Value.of(ticket.holder()),
                "valid_ms",
                ticket.validMillis()));
    }
}
