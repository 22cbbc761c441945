package dev.orrery.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.AnswerListener;
import dev.orrery.protocol.Answer;
import dev.orrery.protocol.OrreryException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.hc.core5.http.nio.DataStreamChannel;
import org.jspecify.annotations.Nullable;

/**
 * One watcher's server-sent events. It holds the event being written and the newest one after it, and no thread, so a
 * client that reads slowly costs a fixed amount and skips to the latest answer.
 */
final class EventStream extends Body implements AnswerListener {
    private final Function<Answer, String> encoder;
    private ByteBuffer writing = ByteBuffer.allocate(0);
    private @Nullable Supplier<String> next;
    private @Nullable DataStreamChannel channel;
    private @Nullable Runnable onRelease;
    private boolean ending;
    private boolean ended;
    private boolean released;

    EventStream(Function<Answer, String> encoder) {
        super("text/event-stream", ENDLESS);
        this.encoder = encoder;
    }

    /** Runs the action when the client has gone, which may be already. */
    void whenReleased(Runnable action) {
        synchronized (this) {
            if (!released) {
                onRelease = action;
                return;
            }
        }
        action.run();
    }

    @Override
    public void changed(Answer answer) {
        post(() -> "data: " + encoder.apply(answer) + "\n\n", false);
    }

    @Override
    public void failed(OrreryException reason) {
        post(() -> errorEvent(reason), false);
    }

    @Override
    public void ended(OrreryException reason) {
        post(() -> errorEvent(reason), true);
    }

    /** Sends a comment, so that neither end nor a proxy takes a quiet stream for a dead one. */
    synchronized void keepAlive() {
        if (available() == 0) {
            post(() -> ": keep-alive\n\n", false);
        }
    }

    @Override
    public synchronized int available() {
        return writing.remaining() + (next == null ? 0 : 1);
    }

    @Override
    public synchronized void produce(DataStreamChannel output) throws IOException {
        channel = output;
        if (!writing.hasRemaining() && next != null) {
            writing = ByteBuffer.wrap(next.get().getBytes(UTF_8));
            next = null;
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
        Runnable action;
        synchronized (this) {
            released = true;
            action = onRelease;
            onRelease = null;
        }
        if (action != null) {
            action.run();
        }
    }

    private synchronized void post(Supplier<String> event, boolean last) {
        if (!ending && !released) {
            next = event;
            ending = last;
            if (channel != null) {
                channel.requestOutput();
            }
        }
    }

    private static String errorEvent(OrreryException reason) {
        return "event: error\ndata: " + Reply.errorJson(String.valueOf(reason.getMessage())) + "\n\n";
    }
}
