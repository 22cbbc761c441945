package dev.orrery.server;

import dev.orrery.agent.Subscription;
import dev.orrery.protocol.OrreryException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hc.core5.http.HttpStatus;

/** The event streams that are open. */
final class Streams {
    private final Set<EventStream> open = ConcurrentHashMap.newKeySet();

    /** The reply that carries a stream. What feeds it is closed when its client has gone. */
    Reply open(EventStream stream, Subscription source) {
        open.add(stream);
        stream.whenReleased(() -> {
            open.remove(stream);
            source.close();
        });
        return new Reply(HttpStatus.SC_OK, Map.of(), stream);
    }

    void keepAlive() {
        open.forEach(EventStream::keepAlive);
    }

    void end(OrreryException reason) {
        open.forEach(stream -> stream.end(reason));
    }
}
