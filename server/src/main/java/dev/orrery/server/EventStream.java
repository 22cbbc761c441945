package dev.orrery.server;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.hc.core5.http.nio.DataStreamChannel;
import org.jspecify.annotations.Nullable;

/**
 * A stream of server-sent events, which holds no thread. A subclass stores the unsent events, guarded by this object's
 * monitor.
 */
abstract class EventStream extends ResponseBody {
    private final CompletableFuture<Void> released = new CompletableFuture<>();
    private ByteBuffer writing = ByteBuffer.allocate(0);
    private @Nullable DataStreamChannel channel;
    private @Nullable Value lastEvent;
    private boolean ending;
    private boolean ended;

    EventStream() {
        super("text/event-stream", ENDLESS);
    }

    abstract void keep(Supplier<String> event);

    abstract boolean hasWaiting();

    abstract byte[] takeWaiting();

    /** An empty name is the default event. */
    static String event(String name, String json) {
        return (name.isEmpty() ? "" : "event: " + name + "\n") + "data: " + json + "\n\n";
    }

    final synchronized void add(Supplier<String> event) {
        if (!ending) {
            boolean idle = available() == 0;
            keep(event);
            if (idle && channel != null) {
                channel.requestOutput();
            }
        }
    }

    final void addError(OrreryException reason) {
        add(() -> event(
                "error",
                HttpReply.errorJson(String.valueOf(reason.getMessage())).toJson()));
    }

    /** Sends a comment, so that the client and any proxy do not mistake an idle stream for a dead one. */
    final synchronized void keepAlive() {
        if (available() == 0) {
            add(() -> ": keep-alive\n\n");
        }
    }

    /** Sets the event to send just before the error if {@link #end} is called; null for none. */
    final synchronized void beforeEnd(@Nullable Value event) {
        lastEvent = event;
    }

    final synchronized void end(OrreryException reason) {
        Value last = lastEvent;
        if (last != null) {
            add(() -> event("", last.toJson()));
        }
        addError(reason);
        finish();
    }

    /** Ends the stream once the unsent events have been written. */
    final synchronized void finish() {
        ending = true;
        notifyAll();
        if (channel != null) {
            channel.requestOutput();
        }
    }

    final synchronized boolean isEnding() {
        return ending;
    }

    /** Runs the action when the client disconnects, or at once if it already has. */
    @SuppressWarnings("FutureReturnValueIgnored")
    final void whenReleased(Runnable action) {
        released.thenRun(action);
    }

    @Override
    public final synchronized int available() {
        return writing.remaining() + (hasWaiting() ? 1 : 0);
    }

    @Override
    public final synchronized void produce(DataStreamChannel output) throws IOException {
        channel = output;
        if (!writing.hasRemaining() && hasWaiting()) {
            writing = ByteBuffer.wrap(takeWaiting());
        }
        if (writing.hasRemaining()) {
            output.write(writing);
        }
        if (ending && !ended && available() == 0) {
            ended = true;
            output.endStream();
        }
    }

    @Override
    public final void releaseResources() {
        synchronized (this) {
            channel = null;
            finish();
        }
        released.complete(null);
    }
}
