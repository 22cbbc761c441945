package dev.orrery.agent.internal.loop;

import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.storage.Storage;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.services.StoredState;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes the node's state on a worker, and reports the outcome to the node. */
record StateWriter(Storage storage, EventLoop loop, AgentLog log) implements Consumer<StoredState> {
    @Override
    public void accept(StoredState state) {
        if (!loop.hasCrashed()) {
            String error = tryToStore(state);
            loop.tell(node -> node.stored(state, error));
        }
    }

    private @Nullable String tryToStore(StoredState state) {
        try {
            storage.store(state);
            return null;
        } catch (OrreryException e) {
            return e.getMessage();
        } catch (RuntimeException | Error e) {
            log.warn("failed to store its state", e);
            return e.toString();
        }
    }
}
