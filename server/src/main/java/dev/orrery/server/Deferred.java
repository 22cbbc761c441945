package dev.orrery.server;

import dev.orrery.protocol.OrreryException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.nio.DataStreamChannel;

/** Stands for a reply that may take long, such as a barrier's. It holds no thread, and gives up if the client goes. */
final class Deferred extends Body {
    private final Future<?> work;
    private final CompletableFuture<Reply> reply;

    private Deferred(Future<?> work, CompletableFuture<Reply> reply) {
        super("application/json", 0);
        this.work = work;
        this.reply = reply;
    }

    static <T> Reply of(CompletableFuture<T> work, Function<T, Reply> toReply) {
        CompletableFuture<Reply> reply = work.thenApply(toReply).exceptionally(error -> {
            return error.getCause() instanceof OrreryException refusal
                    ? Reply.error(refusal)
                    : Reply.error(HttpStatus.SC_INTERNAL_SERVER_ERROR, "the request failed: " + error.getCause());
        });
        return new Reply(HttpStatus.SC_OK, Map.of(), new Deferred(work, reply));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    void then(Consumer<Reply> respond) {
        reply.thenAccept(respond);
    }

    @Override
    public int available() {
        return 0;
    }

    @Override
    public void produce(DataStreamChannel channel) {}

    @Override
    public void releaseResources() {
        work.cancel(false);
    }
}
