package dev.orrery.protocol.queries;

import dev.orrery.protocol.services.Registration;

/** One {@link Watcher}'s hold on a standing query. */
public interface QueryWatch extends Registration {
    /** Has the watcher get another reading after a wait, even if nothing changes, since there was no memory for the last. */
    void retryLater();
}
