package dev.orrery.server;

import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What serves a route, which is written as in {@code GET /v1/queries/NAME}.
 *
 * @param immediate runs on the thread that serves every socket, so it must not wait; null passes the request to {@code serve}
 * @param serve runs on a worker
 */
record Endpoint(
        ApiRoute route, Function<ApiRequest, @Nullable HttpReply> immediate, Function<ApiRequest, HttpReply> serve) {
    static Endpoint onWorker(String route, Function<ApiRequest, HttpReply> serve) {
        return new Endpoint(ApiRoute.parse(route), request -> null, serve);
    }

    /** For what never waits. */
    static Endpoint atOnce(String route, Function<ApiRequest, HttpReply> serve) {
        return onWorker(route, serve).atOnceIf(request -> true);
    }

    /** Serves these requests without a worker, which saves two changes of thread. */
    Endpoint atOnceIf(Predicate<ApiRequest> quick) {
        return unlessImmediate(request -> quick.test(request) ? serve.apply(request) : null);
    }

    Endpoint unlessImmediate(Function<ApiRequest, @Nullable HttpReply> reply) {
        return new Endpoint(route, reply, serve);
    }
}
