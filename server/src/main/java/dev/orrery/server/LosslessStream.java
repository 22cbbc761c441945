package dev.orrery.server;

import dev.orrery.api.Value;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.HostMemory;
import java.io.ByteArrayOutputStream;
import java.util.function.Consumer;

/** An event stream that never skips an event. {@link #post} blocks while the client is too far behind. */
final class LosslessStream extends EventStream {
    private static final int MAX_WAITING_BYTES = 256 << 10;

    private ByteArrayOutputStream waiting = new ByteArrayOutputStream();

    LosslessStream(HostMemory memory) {
        super(memory);
    }

    synchronized void post(String name, Value data) {
        try {
            while (hasWaiting() && (waiting.size() > MAX_WAITING_BYTES || !hasRoom()) && !isEnding()) {
                wait();
            }
            add(event(name, data));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    void keep(Consumer<ByteWriter> event) {
        waiting.writeBytes(encode(event));
    }

    @Override
    boolean hasWaiting() {
        return waiting.size() > 0;
    }

    @Override
    synchronized byte[] takeWaiting() {
        byte[] events = waiting.toByteArray();
        waiting = new ByteArrayOutputStream();
        notifyAll();
        return events;
    }
}
