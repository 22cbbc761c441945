package dev.orrery.server;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.nio.DataStreamChannel;

/**
 * A placeholder for a reply that may take long, such as a barrier's. It holds no thread, and cancels the work if the
 * client disconnects.
 */
final class DeferredReply extends ResponseBody {
    private final Future<?> work;
    private final CompletableFuture<HttpReply> reply;
    private volatile boolean abandoned;

    private DeferredReply(Future<?> work, CompletableFuture<HttpReply> reply) {
        super(HttpReply.JSON, 0);
        this.work = work;
        this.reply = reply;
    }

    static <T> HttpReply of(CompletionStage<T> stage, Function<T, HttpReply> toReply) {
        CompletableFuture<T> work = stage.toCompletableFuture();
        return new HttpReply(HttpStatus.SC_OK, Map.of(), new DeferredReply(work, work.thenApply(toReply)));
    }

    /** Passes on the reply when it is ready. A failure is not passed on if the client has disconnected. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void then(Consumer<HttpReply> respond) {
        reply.whenComplete((done, error) -> {
            if (error == null) {
                respond.accept(done);
            } else if (!abandoned) {
                respond.accept(HttpReply.failure(error));
            }
        });
    }

    @Override
    public int available() {
        return 0;
    }

    @Override
    public void produce(DataStreamChannel channel) {}

    @Override
    public void releaseResources() {
        abandoned = true;
        work.cancel(false);
    }
}
