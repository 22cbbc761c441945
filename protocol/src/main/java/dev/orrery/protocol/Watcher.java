package dev.orrery.protocol;

/** Follows a standing query. It is called on the node's thread, and must return at once. */
public interface Watcher {
    /** The answer's inputs changed, which may leave the answer as it was. */
    void changed(Reading reading);

    /** No more readings will come. */
    void ended(OrreryException reason);
}
