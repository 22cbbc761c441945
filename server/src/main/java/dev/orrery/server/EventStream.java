package dev.orrery.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.MemoryMeter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.hc.core5.http.nio.DataStreamChannel;
import org.jspecify.annotations.Nullable;

/**
 * A stream of server-sent events, which holds no thread. A subclass stores the unsent events, guarded by this object's
 * monitor. If there is no memory for an event, the stream ends with an error.
 */
abstract class EventStream extends ResponseBody {
    static final String WORK = "this event";

    /** Some bytes to write, and what then takes them out of the budget. */
    private record Piece(ByteBuffer bytes, Runnable free) {}

    final HostMemory memory;

    private final CompletableFuture<Void> released = new CompletableFuture<>();
    private final Reservation held;
    private final Queue<Piece> writing = new ArrayDeque<>(3);
    private @Nullable DataStreamChannel channel;
    private @Nullable Value lastEvent;
    private boolean ending;
    private boolean ended;

    EventStream(HostMemory memory) {
        super("text/event-stream", ENDLESS);
        this.memory = memory;
        this.held = memory.unsent().open();
    }

    abstract void keep(Consumer<ByteWriter> event);

    abstract boolean hasWaiting();

    abstract void dropWaiting();

    /** Passes what waits to {@link #send} or {@link #sendEvent}. */
    abstract void sendWaiting();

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
        try {
            return hold(memory.run(WORK, () -> bytesOf(event)));
        } catch (OrreryException noRoom) {
            return giveUp(noRoom);
        }
    }

    /** Ends the stream, and returns its last bytes as {@link #encode} would. */
    final synchronized byte[] giveUp(OrreryException noRoom) {
        Value last = lastEvent;
        byte[] bytes = bytesOf(last == null ? error(noRoom) : event("", last).andThen(error(noRoom)));
        held.resize(held.bytes() + bytes.length);
        finish();
        return bytes;
    }

    private byte[] hold(byte[] bytes) {
        if (bytes.length <= MemoryMeter.SMALL_BYTES) {
            held.resize(held.bytes() + bytes.length);
        } else {
            memory.grow(WORK, held, bytes.length);
        }
        return bytes;
    }

    /** Queues bytes that {@link #encode} made. */
    final synchronized void send(byte[] bytes) {
        writing.add(new Piece(ByteBuffer.wrap(bytes), () -> held.shrink(bytes.length)));
    }

    /** Queues a default event whose data begins with shared bytes. Throws {@link OrreryException} if there is no room. */
    final synchronized void sendEvent(SharedBytes start, Consumer<ByteWriter> rest) {
        if (start.bytes.length <= MemoryMeter.SMALL_BYTES) {
            send(encode(event("", out -> rest.accept(out.raw(start.bytes)))));
            return;
        }
        start.retain(memory, WORK);
        byte[] end;
        try {
            end = hold(bytesOf(rest.andThen(out -> out.u8('\n').u8('\n'))));
        } catch (OrreryException noRoom) {
            start.release();
            throw noRoom;
        }
        send(hold("data: ".getBytes(UTF_8)));
        writing.add(new Piece(ByteBuffer.wrap(start.bytes), start::release));
        send(end);
    }

    /** Whether the budget has room for twice what this stream holds. */
    final boolean hasRoom() {
        return 2 * held.bytes() <= memory.unsent().freeBytes();
    }

    private static byte[] bytesOf(Consumer<ByteWriter> event) {
        ByteWriter out = new ByteWriter();
        event.accept(out);
        return out.toByteArray();
    }

    final void add(Consumer<ByteWriter> event) {
        offer(() -> keep(event));
    }

    /** Has a subclass store an event, unless the stream is ending. */
    final synchronized void offer(Runnable keep) {
        if (!ending) {
            boolean idle = available() == 0;
            keep.run();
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
        return writing.size() + (hasWaiting() ? 1 : 0);
    }

    @Override
    public final synchronized void produce(DataStreamChannel output) throws IOException {
        channel = output;
        if (writing.isEmpty() && hasWaiting()) {
            sendWaiting();
        }
        for (Piece piece = writing.peek(); piece != null; piece = writing.peek()) {
            BufferedBody.writeSome(piece.bytes, output);
            if (piece.bytes.hasRemaining()) {
                break;
            }
            writing.remove().free.run();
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
            // The HTTP library may keep this object for as long as the connection.
            writing.forEach(piece -> piece.free.run());
            writing.clear();
            dropWaiting();
            held.close();
        }
    }
}
