package dev.orrery.server;

import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Decides what to do with a request from its method, path and token alone, so that the body of a refused request is
 * never buffered.
 */
interface RequestDispatcher {
    /**
     * What to do with a request.
     *
     * @param takesBody if not, the action is run at once and any body is thrown away
     * @param permitted whether the request would still be accepted; checked again during a long reply
     */
    record Admission(boolean takesBody, BiConsumer<ApiRequest, Consumer<HttpReply>> action, BooleanSupplier permitted) {
        static Admission refusal(HttpReply reply) {
            return new Admission(false, (request, respond) -> respond.accept(reply), () -> false);
        }
    }

    /** {@code token} is the request's bearer token, or empty. */
    Admission admit(ApiRequest head, String token);
}
