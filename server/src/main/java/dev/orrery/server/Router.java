package dev.orrery.server;

import static java.util.Objects.requireNonNull;

import dev.orrery.server.access.TokenScope;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.hc.core5.http.HttpHeaders;
import org.apache.hc.core5.http.HttpStatus;
import org.jspecify.annotations.Nullable;

/** Finds a request's endpoint, checks its token, and runs it on a worker unless it can reply at once. */
final class Router implements RequestDispatcher {
    private static final String VERSION = "/v1/";

    private record Target(Endpoint endpoint, TokenScope scope) {}

    private final Function<String, TokenScope> scopeOfToken;
    private final Executor workers;

    /** By path, then method. */
    private final Map<String, Map<String, Target>> targets = new HashMap<>();

    Router(List<Endpoint> endpoints, Function<String, TokenScope> scopeOfToken, Executor workers) {
        this.scopeOfToken = scopeOfToken;
        this.workers = workers;
        for (Endpoint endpoint : endpoints) {
            ApiRoute route = endpoint.route();
            targets.computeIfAbsent(route.path(), path -> new HashMap<>())
                    .put(route.method(), new Target(endpoint, route.scope()));
        }
    }

    Stream<ApiRoute> routes() {
        return targets.values().stream()
                .flatMap(methods -> methods.values().stream())
                .map(target -> target.endpoint().route());
    }

    @Override
    public Admission admit(ApiRequest head, String token) {
        String path = head.path();
        int nameAt = path.indexOf('/', VERSION.length()) + 1;
        String name = nameAt == 0 ? "" : path.substring(nameAt).split("/", 2)[0];
        String pattern =
                name.isEmpty() ? path : path.substring(0, nameAt) + "NAME" + path.substring(nameAt + name.length());
        Map<String, Target> methods = targets.getOrDefault(targets.containsKey(pattern) ? pattern : path, Map.of());
        Target target = methods.get(head.method().equals("HEAD") && isProbe(head) ? "GET" : head.method());
        TokenScope needed = target == null ? TokenScope.METRICS : target.scope();
        TokenScope held = scopeOfToken.apply(token);
        if (held == TokenScope.NONE && needed != TokenScope.NONE) {
            return Admission.refusal(unauthorized());
        }
        if (target == null) {
            return Admission.refusal(methods.isEmpty() ? notFound() : notAllowed(methods.keySet()));
        }
        if (!held.includes(needed)) {
            return Admission.refusal(HttpReply.error(
                    HttpStatus.SC_FORBIDDEN,
                    "this token has the scope " + held + ", and "
                            + target.endpoint().route() + " needs " + needed));
        }
        return new Admission(
                needed != TokenScope.NONE,
                (request, respond) -> serve(target.endpoint(), request, respond),
                () -> scopeOfToken.apply(token).includes(needed));
    }

    /** Dispatches for the port that serves only health probes. Tokens are ignored there, since that port has no TLS. */
    Admission admitProbe(ApiRequest head, String token) {
        return isProbe(head) && List.of("GET", "HEAD").contains(head.method())
                ? admit(head, "")
                : Admission.refusal(
                        HttpReply.error(HttpStatus.SC_NOT_FOUND, "this port serves only GET /healthz and /readyz"));
    }

    static HttpReply unauthorized() {
        return HttpReply.error(
                        HttpStatus.SC_UNAUTHORIZED,
                        "the token is missing or wrong: send `Authorization: Bearer TOKEN`, with the token from"
                                + " api.token in the agent's data directory or one from `orrery token`")
                .withHeader(HttpHeaders.WWW_AUTHENTICATE, "Bearer");
    }

    void onWorker(Function<ApiRequest, HttpReply> serve, ApiRequest request, Consumer<HttpReply> respond) {
        try {
            workers.execute(() -> respond.accept(requireNonNull(guarded(serve, request))));
        } catch (RejectedExecutionException e) {
            respond.accept(HttpReply.error(
                    HttpStatus.SC_SERVICE_UNAVAILABLE, "the agent has too many requests in hand: try again shortly"));
        }
    }

    private void serve(Endpoint endpoint, ApiRequest request, Consumer<HttpReply> respond) {
        HttpReply immediate = guarded(endpoint.immediate(), request);
        if (immediate != null) {
            respond.accept(immediate);
        } else {
            onWorker(endpoint.serve(), request, respond);
        }
    }

    private static @Nullable HttpReply guarded(
            Function<ApiRequest, ? extends @Nullable HttpReply> serve, ApiRequest request) {
        try {
            return serve.apply(request);
        } catch (RuntimeException | Error e) {
            return HttpReply.failure(e);
        }
    }

    private static boolean isProbe(ApiRequest request) {
        String path = request.path();
        return path.equals("/healthz") || path.equals("/readyz");
    }

    private HttpReply notFound() {
        return HttpReply.error(
                HttpStatus.SC_NOT_FOUND,
                "no such path: the API has " + String.join(", ", new TreeSet<>(targets.keySet())));
    }

    private static HttpReply notAllowed(Set<String> methods) {
        String allowed = String.join(", ", new TreeSet<>(methods));
        return HttpReply.error(HttpStatus.SC_METHOD_NOT_ALLOWED, "this path takes only " + allowed)
                .withHeader(HttpHeaders.ALLOW, allowed);
    }
}
