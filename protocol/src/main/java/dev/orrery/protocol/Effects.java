package dev.orrery.protocol;

import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.Address;
import java.lang.System.Logger.Level;

/** How a {@link Node} acts on the world. No method may call back into the node. */
public interface Effects {
    void send(Address to, byte[] packet);

    /** Asks for the state to be stored; the driver then calls {@link Node#stored}. It supersedes any earlier state. */
    void store(StoredState state);

    /**
     * Returns the immutable value, or an earlier one of the same fingerprint. A simulation keeps one copy of each row
     * this way, instead of one for each host.
     */
    default <T> T share(long fingerprint, T value) {
        return value;
    }

    /** Tells that a seed or another address led back to this host, as a load balancer's may. */
    default void reachedSelf(Address address) {}

    /** The node limits the rate of its own lines. */
    void log(Level level, String message);
}
