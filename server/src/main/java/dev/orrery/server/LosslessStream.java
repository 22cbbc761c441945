package dev.orrery.server;

import dev.orrery.api.Value;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.HostMemory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** An event stream that never skips an event. {@link #post} blocks while the client is too far behind. */
final class LosslessStream extends EventStream {
    private static final int MAX_WAITING_BYTES = 256 << 10;

    private List<byte[]> waiting = new ArrayList<>();
    private int waitingBytes;

    LosslessStream(HostMemory memory) {
        super(memory);
    }

    void post(String name, Value data) {
        post(name, () -> data);
    }

    /** For large data, which is built only once the wait is over. */
    synchronized void post(String name, Supplier<Value> data) {
        try {
            while (hasWaiting() && (waitingBytes > MAX_WAITING_BYTES || !hasRoom()) && !isEnding()) {
                wait();
            }
            add(event(name, out -> Json.write(data.get(), out)));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    void keep(Consumer<ByteWriter> event) {
        byte[] bytes = encode(event);
        waiting.add(bytes);
        waitingBytes += bytes.length;
    }

    @Override
    boolean hasWaiting() {
        return waitingBytes > 0;
    }

    @Override
    void sendWaiting() {
        ByteBuffer events = ByteBuffer.allocate(waitingBytes);
        waiting.forEach(events::put);
        send(events.array());
        dropWaiting();
    }

    @Override
    synchronized void dropWaiting() {
        waiting = new ArrayList<>();
        waitingBytes = 0;
        notifyAll();
    }
}
