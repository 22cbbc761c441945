package dev.orrery.agent;

/** The registration of a listener, a candidate or a handler. */
public interface Subscription extends AutoCloseable {
    /** Stops the calls to the listener, without waiting for one that is under way. */
    @Override
    void close();
}
