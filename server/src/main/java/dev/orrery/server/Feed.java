package dev.orrery.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.protocol.OrreryException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.apache.hc.core5.http.nio.DataStreamChannel;
import org.jspecify.annotations.Nullable;

/** Server-sent events of which none may be skipped. Whoever posts them waits while the client is behind. */
final class Feed extends Body {
    private static final int MAX_WAITING_BYTES = 256 << 10;

    private final ByteArrayOutputStream waiting = new ByteArrayOutputStream();
    private final CompletableFuture<Void> released = new CompletableFuture<>();
    private ByteBuffer writing = ByteBuffer.allocate(0);
    private @Nullable DataStreamChannel channel;
    private boolean ending;
    private boolean ended;

    Feed() {
        super("text/event-stream", ENDLESS);
    }

    /** Runs the action when the client has gone, which may be already. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void whenReleased(Runnable action) {
        released.thenRun(action);
    }

    /** An empty name is the default event. */
    synchronized void post(String event, String json) {
        try {
            while (waiting.size() > MAX_WAITING_BYTES && !ending) {
                wait();
            }
            add((event.isEmpty() ? "" : "event: " + event + "\n") + "data: " + json + "\n\n");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Puts an event before all that were posted. It must be called before the response begins. */
    synchronized void open(String event, String json) {
        writing = ByteBuffer.wrap(("event: " + event + "\ndata: " + json + "\n\n").getBytes(UTF_8));
    }

    synchronized void keepAlive() {
        if (available() == 0) {
            add(": keep-alive\n\n");
        }
    }

    synchronized void end(OrreryException reason) {
        add("event: error\ndata: " + Reply.errorJson(String.valueOf(reason.getMessage())) + "\n\n");
        finish();
    }

    @Override
    public synchronized int available() {
        return writing.remaining() + waiting.size();
    }

    @Override
    public synchronized void produce(DataStreamChannel output) throws IOException {
        channel = output;
        if (!writing.hasRemaining() && waiting.size() > 0) {
            writing = ByteBuffer.wrap(waiting.toByteArray());
            waiting.reset();
            notifyAll();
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
    public void releaseResources() {
        synchronized (this) {
            channel = null;
            finish();
        }
        released.complete(null);
    }

    /** Ends the stream once what was posted has been written. */
    synchronized void finish() {
        ending = true;
        notifyAll();
        if (channel != null) {
            channel.requestOutput();
        }
    }

    private void add(String text) {
        if (!ending) {
            boolean idle = available() == 0;
            waiting.writeBytes(text.getBytes(UTF_8));
            if (idle && channel != null) {
                channel.requestOutput();
            }
        }
    }
}
