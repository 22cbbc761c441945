package dev.orrery.protocol;

/** A watcher's registration. */
public interface Watch {
    void cancel();
}
