package dev.orrery.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.protocol.OrreryException;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.HttpStatus;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Finds a request's endpoint, and runs it on a worker unless the reply is at hand. */
final class Router {
    private static final String BEARER = "Bearer ";
    private static final String VERSION = "/v1/";
    private static final String ONE_QUERY = "/v1/queries/NAME";

    /** {@code name} is the name in the path, if the path has one. */
    interface Endpoint {
        Reply serve(Request request, String name);
    }

    private final Api api;
    private final LockApi locks;
    private final byte[] token;
    private final Executor workers;
    private final Map<String, Map<String, Endpoint>> routes;

    Router(Api api, LockApi locks, String token, Executor workers) {
        this.api = api;
        this.locks = locks;
        this.token = token.getBytes(UTF_8);
        this.workers = workers;
        this.routes = new HashMap<>(Map.of(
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
        routes.putAll(api.mesh.routes());
        routes.putAll(api.coordination.routes());
    }

    static boolean isPublic(Request request) {
        String path = request.path();
        return path.equals("/healthz") || path.equals("/readyz");
    }

    boolean accepts(String authorization) {
        return authorization.regionMatches(true, 0, BEARER, 0, BEARER.length())
                && MessageDigest.isEqual(
                        authorization.substring(BEARER.length()).strip().getBytes(UTF_8), token);
    }

    void handle(Request request, Consumer<Reply> respond) {
        String path = request.path();
        String lockMethod = LockApi.methodOf(path);
        if (lockMethod != null) {
            handleLocks(request, lockMethod, respond);
            return;
        }
        int nameAt = path.indexOf('/', VERSION.length()) + 1;
        String name = nameAt == 0 ? "" : path.substring(nameAt).split("/", 2)[0];
        String route =
                name.isEmpty() ? path : path.substring(0, nameAt) + "NAME" + path.substring(nameAt + name.length());
        String method = request.method().equals("HEAD") && isPublic(request) ? "GET" : request.method();
        Map<String, Endpoint> methods = routes.getOrDefault(route, Map.of());
        Endpoint endpoint = methods.get(method);
        if (endpoint == null) {
            respond.accept(methods.isEmpty() ? notFound() : notAllowed(methods.keySet()));
            return;
        }
        Supplier<@Nullable Reply> serve = () -> endpoint.serve(request, Request.decode(name));
        Reply atHand = null;
        if (isPublic(request)) {
            atHand = guarded(serve);
        } else if (route.equals(ONE_QUERY) && method.equals("GET")) {
            atHand = guarded(() -> api.peek(request, Request.decode(name)));
        }
        if (atHand != null) {
            respond.accept(atHand);
        } else {
            onWorker(serve, respond);
        }
    }

    private void handleLocks(Request request, String method, Consumer<Reply> respond) {
        if (!request.method().equals(method)) {
            respond.accept(notAllowed(Set.of(method)));
        } else if (LockApi.isLease(request)) {
            try {
                locks.begin(request).exceptionally(Router::failure).thenAccept(respond);
            } catch (RuntimeException | StackOverflowError e) {
                respond.accept(failure(e));
            }
        } else {
            onWorker(() -> locks.serve(request), respond);
        }
    }

    private void onWorker(Supplier<@Nullable Reply> serve, Consumer<Reply> respond) {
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
                "no such path: the API has " + String.join(", ", new TreeSet<>(routes.keySet())) + ", "
                        + String.join(", ", LockApi.PATHS));
    }

    private static Reply notAllowed(Set<String> methods) {
        String allowed = String.join(", ", new TreeSet<>(methods));
        return Reply.error(HttpStatus.SC_METHOD_NOT_ALLOWED, "this path takes only " + allowed)
                .withHeader(HttpHeaders.ALLOW, allowed);
    }
}
