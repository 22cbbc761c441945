package dev.orrery.server;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.Locks;
import dev.orrery.protocol.OrreryException;
import dev.orrery.sql.Value;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The endpoints for locks and voters. A request that waits for a lock holds no thread. */
final class LockApi {
    private static final Pattern ONE_LOCK = Pattern.compile("/v1/locks/([^/]+)(/renew|/release|)");
    private static final Map<String, String> METHODS =
            Map.of("/v1/locks", "GET", "/v1/voters", "GET", "/v1/voters/replace", "POST");
    /** Within what clients and proxies allow a silent connection. */
    private static final long MAX_WAIT_MILLIS = 30_000;
    /** These bodies are read on the thread that serves every socket. */
    private static final int MAX_BODY_BYTES = 4096;

    static final List<String> PATHS = List.of(
            "/v1/locks",
            "/v1/locks/NAME",
            "/v1/locks/NAME/renew",
            "/v1/locks/NAME/release",
            "/v1/voters",
            "/v1/voters/replace");

    private final Locks locks;

    LockApi(Locks locks) {
        this.locks = locks;
    }

    /** The one method that a path takes; null if it is not one of these paths. */
    static @Nullable String methodOf(String path) {
        return ONE_LOCK.matcher(path).matches() ? "POST" : METHODS.get(path);
    }

    /** Whether {@link #begin} serves the request, rather than {@link #serve}. */
    static boolean isLease(Request request) {
        return !METHODS.containsKey(request.path());
    }

    /** Waits for the voters. */
    Reply serve(Request request) {
        if (request.method().equals("POST")) {
            Request.Fields fields = request.fields("name", "with");
            locks.replaceVoter(fields.text("name"), fields.text("with", fields.text("name")));
            return Reply.ok("{}");
        }
        request.parameters();
        if (request.path().equals("/v1/locks")) {
            return table(
                    List.of("name", "holder", "fence", "waiting"),
                    locks.list().stream()
                            .map(lock -> List.of(lock.name(), lock.holder(), lock.fence(), lock.waiting())));
        }
        return table(
                List.of("name", "status", "problem"),
                locks.voters().stream()
                        .map(voter -> Arrays.asList(
                                voter.name(),
                                voter.role().name().toLowerCase(Locale.ROOT),
                                voter.problem().isEmpty() ? null : voter.problem())));
    }

    /** Returns at once. */
    CompletionStage<Reply> begin(Request request) {
        Matcher path = ONE_LOCK.matcher(request.path());
        if (!path.matches() || request.body().length > MAX_BODY_BYTES) {
            throw new OrreryException(BAD_INPUT, "a request for a lock is limited to " + MAX_BODY_BYTES + " bytes");
        }
        String name = Request.decode(path.group(1));
        Request filled =
                request.body().length > 0 ? request : new Request("POST", request.target(), "{}".getBytes(UTF_8));
        return switch (path.group(2)) {
            case "/renew" -> {
                Request.Fields fields = filled.fields("lease", "wait_ms");
                yield locks.renew(name, fields.text("lease"), wait(fields)).thenApply(LockApi::json);
            }
            case "/release" ->
                locks.release(name, filled.fields("lease").text("lease")).thenApply(done -> Reply.ok("{}"));
            default -> {
                Request.Fields fields = filled.fields("ttl_ms", "wait_ms", "queue");
                Duration ttl = Duration.ofMillis(fields.whole("ttl_ms", Locks.DEFAULT_TTL.toMillis()));
                yield locks.take(name, ttl, wait(fields), fields.flag("queue")).thenApply(LockApi::json);
            }
        };
    }

    private static Duration wait(Request.Fields fields) {
        long millis = fields.whole("wait_ms", 0);
        if (millis < 0 || millis > MAX_WAIT_MILLIS) {
            throw new OrreryException(
                    BAD_INPUT,
                    "wait_ms must be from 0 to " + MAX_WAIT_MILLIS + ": to wait longer, set \"queue\" and renew");
        }
        return Duration.ofMillis(millis);
    }

    /** A queued claim is not told its fence, so that nobody can mistake it for a holder's. */
    private static Reply json(Locks.Ticket ticket) {
        return Reply.ok("{\"name\":" + Json.quote(ticket.name()) + ",\"held\":" + ticket.held() + ",\"lease\":"
                + Json.quote(ticket.lease())
                + (ticket.held() ? ",\"fence\":" + ticket.fence() : ",\"holder\":" + Json.quote(ticket.holder()))
                + ",\"valid_ms\":" + ticket.validMillis() + "}");
    }

    private static Reply table(List<String> columns, Stream<List<?>> rows) {
        return Reply.ok("{\"columns\":" + Value.of(columns).toJson() + ",\"rows\":"
                + Value.of(rows.toList()).toJson() + "}");
    }
}
