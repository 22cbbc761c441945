package dev.orrery.server;

import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Decides from a request's head alone what is done with it, so that nothing is kept for a caller who is refused. */
interface RequestDispatcher {
    /**
     * What to do with a request.
     *
     * @param takesBody if not, the action is run at once and any body is thrown away
     * @param permitted whether it would still be admitted, for a reply that lasts
     */
    record Admission(boolean takesBody, BiConsumer<ApiRequest, Consumer<HttpReply>> action, BooleanSupplier permitted) {
        static Admission refusal(HttpReply reply) {
            return new Admission(false, (request, respond) -> respond.accept(reply), () -> false);
        }
    }

    /** {@code token} is the bearer's, or empty. */
    Admission admit(ApiRequest head, String token);
}
