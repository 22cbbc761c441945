package dev.orrery.server;

import static java.util.Objects.requireNonNull;

import dev.orrery.protocol.OrreryException;
import dev.orrery.server.access.Scope;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.HttpStatus;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Finds a request's endpoint, checks its token, and runs it on a worker unless the reply is at hand. */
final class Router implements Gate {
    private static final String BEARER = "Bearer ";
    private static final String VERSION = "/v1/";
    private static final String ONE_QUERY = "/v1/queries/NAME";

    /** {@code name} is the name in the path, if the path has one. */
    interface Endpoint {
        Reply serve(Request request, String name);
    }

    private record Target(Route route, Scope scope, Handler handler) {}

    private interface Handler {
        void handle(Request request, String name, Consumer<Reply> respond);
    }

    private final Api api;
    private final LockApi locks;
    private final Function<String, Scope> scopeOfToken;
    private final Executor workers;

    /** By path, then method. */
    private final Map<String, Map<String, Target>> targets = new HashMap<>();

    Router(Api api, LockApi locks, OperatorApi operations, Function<String, Scope> scopeOfToken, Executor workers) {
        this.api = api;
        this.locks = locks;
        this.scopeOfToken = scopeOfToken;
        this.workers = workers;
        Map<String, Map<String, Endpoint>> routes = new HashMap<>(Map.of(
                "/healthz",
                Map.of("GET", (request, name) -> api.health()),
                "/readyz",
                Map.of("GET", (request, name) -> api.readiness()),
                "/v1/attributes",
                Map.of("GET", (request, name) -> api.attributes(request), "POST", (request, name) -> api.set(request)),
                "/v1/query",
                Map.of("POST", (request, name) -> api.query(request)),
                "/v1/queries",
                Map.of("GET", (request, name) -> api.queries(request)),
                ONE_QUERY,
                Map.of("GET", api::get, "PUT", api::install, "DELETE", api::uninstall),
                ONE_QUERY + "/watch",
                Map.of("GET", api::watch),
                "/v1/members",
                Map.of("GET", (request, name) -> api.members(request)),
                "/v1/forget",
                Map.of("POST", (request, name) -> api.forget(request)),
                "/v1/leave",
                Map.of("POST", (request, name) -> api.leave(request))));
        routes.put("/v1/explain", Map.of("POST", (request, name) -> api.explain(request)));
        routes.putAll(api.mesh.routes());
        routes.putAll(api.trust.routes());
        routes.putAll(operations.routes());
        routes.putAll(api.coordination.routes());
        routes.forEach(
                (path, methods) -> methods.forEach((method, endpoint) -> add(new Route(method, path), endpoint)));
        for (String path : LockApi.PATHS) {
            register(new Route(requireNonNull(LockApi.methodOf(path)), path), this::handleLocks);
        }
    }

    Stream<Route> routes() {
        return targets.values().stream()
                .flatMap(methods -> methods.values().stream())
                .map(Target::route);
    }

    @Override
    public Admission admit(Request head, String authorization) {
        String path = head.path();
        int nameAt = path.indexOf('/', VERSION.length()) + 1;
        String name = nameAt == 0 ? "" : path.substring(nameAt).split("/", 2)[0];
        String pattern =
                name.isEmpty() ? path : path.substring(0, nameAt) + "NAME" + path.substring(nameAt + name.length());
        Map<String, Target> methods = targets.getOrDefault(targets.containsKey(pattern) ? pattern : path, Map.of());
        Target target = methods.get(head.method().equals("HEAD") && isProbe(head) ? "GET" : head.method());
        Scope needed = target == null ? Scope.METRICS : target.scope();
        Scope held = scopeOf(authorization);
        if (held == Scope.NONE && needed != Scope.NONE) {
            return Admission.refusal(unauthorized());
        }
        if (target == null) {
            return Admission.refusal(methods.isEmpty() ? notFound() : notAllowed(methods.keySet()));
        }
        if (!held.includes(needed)) {
            return Admission.refusal(Reply.error(
                    HttpStatus.SC_FORBIDDEN,
                    "this token has the scope " + held + ", and " + target.route() + " needs " + needed));
        }
        return new Admission(
                needed != Scope.NONE,
                (request, respond) -> target.handler().handle(request, name, respond),
                () -> scopeOf(authorization).includes(needed));
    }

    /** The gate of a listener that serves only health probes. No token counts there, since anyone on the way could read it. */
    Admission admitProbe(Request head, String authorization) {
        return isProbe(head) && List.of("GET", "HEAD").contains(head.method())
                ? admit(head, "")
                : Admission.refusal(
                        Reply.error(HttpStatus.SC_NOT_FOUND, "this port serves only GET /healthz and /readyz"));
    }

    static Reply unauthorized() {
        return Reply.error(
                        HttpStatus.SC_UNAUTHORIZED,
                        "the token is missing or wrong: send `Authorization: Bearer TOKEN`, with the token from"
                                + " api.token in the agent's data directory or one from `orrery token`")
                .withHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
    }

    private static boolean isProbe(Request request) {
        String path = request.path();
        return path.equals("/healthz") || path.equals("/readyz");
    }

    private Scope scopeOf(String authorization) {
        return authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())
                ? scopeOfToken.apply(authorization.substring(BEARER.length()).strip())
                : Scope.NONE;
    }

    private void add(Route route, Endpoint endpoint) {
        boolean neverWaits = route.scope() == Scope.NONE;
        boolean mayBeAtHand = route.path().equals(ONE_QUERY) && route.method().equals("GET");
        register(route, (request, name, respond) -> {
            Supplier<@Nullable Reply> serve = () -> endpoint.serve(request, Request.decode(name));
            Reply atHand = null;
            if (neverWaits) {
                atHand = guarded(serve);
            } else if (mayBeAtHand) {
                atHand = guarded(() -> api.peek(request, Request.decode(name)));
            } else {
                atHand = guarded(() -> api.coordination.atHand(route, request, name));
            }
            if (atHand != null) {
                respond.accept(atHand);
            } else {
                onWorker(serve, respond);
            }
        });
    }

    private void register(Route route, Handler handler) {
        targets.computeIfAbsent(route.path(), path -> new HashMap<>())
                .put(route.method(), new Target(route, route.scope(), handler));
    }

    private void handleLocks(Request request, String name, Consumer<Reply> respond) {
        if (LockApi.isLease(request)) {
            try {
                locks.begin(request).exceptionally(Router::failure).thenAccept(respond);
            } catch (RuntimeException | StackOverflowError e) {
                respond.accept(failure(e));
            }
        } else {
            onWorker(() -> locks.serve(request), respond);
        }
    }

    void onWorker(Supplier<@Nullable Reply> serve, Consumer<Reply> respond) {
        try {
            workers.execute(() -> {
                Reply reply = guarded(serve);
                if (reply != null) {
                    respond.accept(reply);
                }
            });
        } catch (RejectedExecutionException e) {
            respond.accept(Reply.error(
                    HttpStatus.SC_SERVICE_UNAVAILABLE, "the agent has too many requests in hand: try again shortly"));
        }
    }

    private static @Nullable Reply guarded(Supplier<@Nullable Reply> serve) {
        try {
            return serve.get();
        } catch (RuntimeException | StackOverflowError e) {
            return failure(e);
        }
    }

    private static Reply failure(Throwable error) {
        if ((error instanceof CompletionException ? error.getCause() : error) instanceof OrreryException refusal) {
            return Reply.error(refusal);
        }
        LoggerFactory.getLogger(ApiServer.class).error("a request failed", error);
        return Reply.error(HttpStatus.SC_INTERNAL_SERVER_ERROR, "the agent failed unexpectedly: see its log");
    }

    private Reply notFound() {
        return Reply.error(
                HttpStatus.SC_NOT_FOUND,
                "no such path: the API has " + String.join(", ", new TreeSet<>(targets.keySet())));
    }

    private static Reply notAllowed(Set<String> methods) {
        String allowed = String.join(", ", new TreeSet<>(methods));
        return Reply.error(HttpStatus.SC_METHOD_NOT_ALLOWED, "this path takes only " + allowed)
                .withHeader(HttpHeaders.ALLOW, allowed);
    }
}
