package dev.orrery.protocol.queries;

import dev.orrery.api.OrreryException;

/** Follows a standing query. It is called on the node's thread, and must return at once. */
public interface Watcher {
    /** The answer's inputs changed, which may leave the answer as it was. */
    void changed(Reading reading);

    /** Readings are being kept back, and the watch goes on. Only a watch of the last good answer does that. */
    default void held(OrreryException reason) {}

    /** No more readings will come. */
    void ended(OrreryException reason);
}
