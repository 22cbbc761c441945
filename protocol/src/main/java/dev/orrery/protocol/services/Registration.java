package dev.orrery.protocol.services;

/** Something that goes on until it is cancelled: a watch, a subscription or a handler. */
public interface Registration {
    void cancel();
}
