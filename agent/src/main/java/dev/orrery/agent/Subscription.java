package dev.orrery.agent;

/** What keeps a listener, a candidate or a handler in place. */
public interface Subscription extends AutoCloseable {
    /** Stops the calls to the listener, without waiting for one that is under way. */
    @Override
    void close();
}
