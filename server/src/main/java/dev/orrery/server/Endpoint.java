package dev.orrery.server;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A route, written as in {@code GET /v1/queries/NAME}, and the functions that serve it.
 *
 * @param immediate runs on the thread that serves every socket, so it must not wait; null passes the request to {@code serve}
 * @param serve runs on a worker
 */
record Endpoint(
        ApiRoute route, Function<ApiRequest, @Nullable HttpReply> immediate, Function<ApiRequest, HttpReply> serve) {
    static Endpoint onWorker(String route, Function<ApiRequest, HttpReply> serve) {
        return new Endpoint(ApiRoute.parse(route), request -> null, serve);
    }

    /** An endpoint that never blocks, not even for the node's lock, and so runs on the I/O thread. */
    static Endpoint atOnce(String route, Function<ApiRequest, HttpReply> serve) {
        return onWorker(route, serve).unlessImmediate(serve);
    }

    Endpoint unlessImmediate(Function<ApiRequest, @Nullable HttpReply> reply) {
        return new Endpoint(route, reply, serve);
    }
}
