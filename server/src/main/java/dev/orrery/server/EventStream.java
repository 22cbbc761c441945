package dev.orrery.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.hc.core5.http.nio.DataStreamChannel;
import org.jspecify.annotations.Nullable;

/**
 * A stream of server-sent events, which holds no thread. A subclass stores the unsent events, guarded by this object's
 * monitor. If there is no memory for an event, the stream ends with an error.
 */
abstract class EventStream extends ResponseBody {
    private final CompletableFuture<Void> released = new CompletableFuture<>();
    private final HostMemory memory;
    private final Reservation held;
    private ByteBuffer writing = ByteBuffer.allocate(0);
    private @Nullable DataStreamChannel channel;
    private @Nullable Value lastEvent;
    private boolean ending;
    private boolean ended;

    EventStream(HostMemory memory) {
        super("text/event-stream", ENDLESS);
        this.memory = memory;
        this.held = memory.open();
    }

    abstract void keep(Consumer<ByteWriter> event);

    abstract boolean hasWaiting();

    /** Returns bytes that {@link #encode} made. */
    abstract byte[] takeWaiting();

    /** An empty name is the default event. */
    static Consumer<ByteWriter> event(String name, Consumer<ByteWriter> json) {
        return out -> {
            json.accept(out.raw(((name.isEmpty() ? "" : "event: " + name + "\n") + "data: ").getBytes(UTF_8)));
            out.u8('\n').u8('\n');
        };
    }

    static Consumer<ByteWriter> event(String name, Value data) {
        return event(name, out -> Json.write(data, out));
    }

    private static Consumer<ByteWriter> error(OrreryException reason) {
        return event("error", HttpReply.errorJson(String.valueOf(reason.getMessage())));
    }

    /** The event's bytes, which count in the budget until they have been written. */
    final synchronized byte[] encode(Consumer<ByteWriter> event) {
        long before = held.bytes();
        byte[] bytes;
        try {
            bytes = memory.run("this event", held, () -> bytesOf(event));
        } catch (OrreryException noRoom) {
            Value last = lastEvent;
            bytes = bytesOf(last == null ? error(noRoom) : event("", last).andThen(error(noRoom)));
            finish();
        }
        held.resize(released.isDone() ? 0 : before + bytes.length);
        return bytes;
    }

    /** Whether the budget has room for twice what this stream holds. */
    final boolean hasRoom() {
        return 2 * held.bytes() <= memory.budget().freeBytes();
    }

    private static byte[] bytesOf(Consumer<ByteWriter> event) {
        ByteWriter out = new ByteWriter();
        event.accept(out);
        return out.toByteArray();
    }

    final synchronized void add(Consumer<ByteWriter> event) {
        if (!ending) {
            boolean idle = available() == 0;
            keep(event);
            if (idle && channel != null) {
                channel.requestOutput();
            }
        }
    }

    final void addError(OrreryException reason) {
        add(error(reason));
    }

    /** Sends a comment, so that the client and any proxy do not mistake an idle stream for a dead one. */
    final synchronized void keepAlive() {
        if (available() == 0) {
            add(out -> out.raw(": keep-alive\n\n".getBytes(UTF_8)));
        }
    }

    /** Sets the event to send just before the error if {@link #end} is called; null for none. */
    final synchronized void beforeEnd(@Nullable Value event) {
        lastEvent = event;
    }

    final synchronized void end(OrreryException reason) {
        Value last = lastEvent;
        if (last != null) {
            add(event("", last));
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
            BufferedBody.writeSome(writing, output);
            if (!writing.hasRemaining()) {
                held.resize(Math.max(0, held.bytes() - writing.capacity()));
                writing = ByteBuffer.allocate(0);
            }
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
        synchronized (this) {
            held.close();
        }
    }
}
