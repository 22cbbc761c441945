package dev.orrery.server;

import dev.orrery.agent.Subscription;
import dev.orrery.agent.internal.log.ThrottledLog;
import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hc.core5.http.HttpStatus;

/** The event streams that are open. */
final class EventStreams {
    private final Set<EventStream> open = ConcurrentHashMap.newKeySet();
    private final ThrottledLog log = ThrottledLog.of(ApiServer.class);

    final HostMemory memory;

    EventStreams(HostMemory memory) {
        this.memory = memory;
    }

    /** The reply that carries a stream. {@code source} is closed when the client disconnects. */
    HttpReply open(EventStream stream, Subscription source) {
        open.add(stream);
        stream.whenReleased(() -> {
            open.remove(stream);
            guard(source::close);
        });
        return new HttpReply(HttpStatus.SC_OK, Map.of(), stream);
    }

    void keepAlive() {
        open.forEach(stream -> guard(stream::keepAlive));
        log.poll();
    }

    void end(OrreryException reason) {
        open.forEach(stream -> guard(() -> stream.end(reason)));
    }

    /** Logs any exception. The callers are a timer and a future, which would swallow it silently. */
    private void guard(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException | Error e) {
            log.add("an event stream failed", e);
        }
    }
}
