package dev.orrery.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.Value;
import java.io.ByteArrayOutputStream;
import java.util.function.Supplier;

/** An event stream that never skips an event. {@link #post} blocks while the client is too far behind. */
final class LosslessStream extends EventStream {
    private static final int MAX_WAITING_BYTES = 256 << 10;

    private final ByteArrayOutputStream waiting = new ByteArrayOutputStream();

    synchronized void post(String name, Value data) {
        try {
            while (waiting.size() > MAX_WAITING_BYTES && !isEnding()) {
                wait();
            }
            add(() -> event(name, data.toJson()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    void keep(Supplier<String> event) {
        waiting.writeBytes(event.get().getBytes(UTF_8));
    }

    @Override
    boolean hasWaiting() {
        return waiting.size() > 0;
    }

    @Override
    synchronized byte[] takeWaiting() {
        byte[] events = waiting.toByteArray();
        waiting.reset();
        notifyAll();
        return events;
    }
}
