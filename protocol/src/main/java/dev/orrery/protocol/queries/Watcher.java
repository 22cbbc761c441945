package dev.orrery.protocol.queries;

import dev.orrery.api.OrreryException;

/** Follows a standing query. It is called on the node's thread, and must return at once. */
public interface Watcher {
    /** The answer's inputs changed, which may leave the answer as it was. */
    void changed(Reading reading);

    /** There is no reading for now, or readings are being kept back. The watch goes on. */
    default void held(OrreryException reason) {}

    /** No more readings will come. */
    void ended(OrreryException reason);
}
