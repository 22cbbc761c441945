package dev.orrery.agent;

/** A listener's hold on a standing query. */
public interface Subscription extends AutoCloseable {
    /** Stops the calls to the listener, without waiting for one that is under way. */
    @Override
    void close();
}
