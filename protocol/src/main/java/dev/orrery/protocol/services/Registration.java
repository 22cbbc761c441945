package dev.orrery.protocol.services;

/** A watcher's registration. */
public interface Registration {
    void cancel();
}
