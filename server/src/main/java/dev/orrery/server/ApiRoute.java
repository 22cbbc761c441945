package dev.orrery.server;

import dev.orrery.server.access.TokenScope;
import java.util.Map;
import java.util.Set;

/** A method and a path, in which {@code NAME} stands for any one segment. */
record ApiRoute(String method, String path) {
    /** The routes that each scope adds. A route that is not listed needs {@link TokenScope#ADMIN}. */
    private static final Map<TokenScope, Set<String>> OPEN_TO = Map.of(
            TokenScope.NONE,
            Set.of("GET /healthz", "GET /readyz"),
            TokenScope.METRICS,
            Set.of("GET /metrics", "GET /metrics/queries", "GET /v1/openapi.yaml"),
            TokenScope.READ,
            Set.of(
                    "GET /v1/attributes",
                    "POST /v1/query",
                    "POST /v1/explain",
                    "GET /v1/queries",
                    "GET /v1/queries/NAME",
                    "GET /v1/queries/NAME/watch",
                    "GET /v1/members",
                    "GET /v1/leader",
                    "GET /v1/neighbors",
                    "GET /v1/elections/NAME",
                    "GET /v1/elections/NAME/watch",
                    "GET /v1/votes/NAME",
                    "POST /v1/locate",
                    "POST /v1/place",
                    "GET /v1/checks",
                    "GET /v1/checks/NAME",
                    "GET /v1/keys",
                    "GET /v1/revocations",
                    "GET /v1/locks",
                    "GET /v1/voters"));

    static ApiRoute parse(String text) {
        int space = text.indexOf(' ');
        return new ApiRoute(text.substring(0, space), text.substring(space + 1));
    }

    /** The lowest scope that may use this route. */
    TokenScope scope() {
        for (TokenScope scope : TokenScope.values()) {
            if (OPEN_TO.getOrDefault(scope, Set.of()).contains(toString())) {
                return scope;
            }
        }
        return TokenScope.ADMIN;
    }

    @Override
    public String toString() {
        return method + " " + path;
    }
}
