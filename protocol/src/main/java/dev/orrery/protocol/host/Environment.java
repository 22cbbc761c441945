package dev.orrery.protocol.host;

import dev.orrery.protocol.transport.Address;
import java.lang.System.Logger.Level;

/** How a node acts on the world outside it. No method may call back into the node. */
public interface Environment {
    void send(Address to, byte[] packet);

    /**
     * Returns the immutable value, or an earlier one of the same fingerprint. A simulation keeps one copy of each row this
     * way, instead of one for each host.
     */
    default <T> T intern(long fingerprint, T value) {
        return value;
    }

    /** Tells that a seed or another address led back to this host, as a load balancer's may. */
    default void reachedSelf(Address address) {}

    /**
     * For how long the machine has been suspended in all. The node's clock stands still meanwhile. It never falls, and
     * may be too high but not too low.
     */
    default long suspendedMillis() {
        return 0;
    }

    /** The node limits the rate of its own lines. */
    void log(Level level, String message);
}
