package dev.orrery.protocol;

import dev.orrery.protocol.host.Environment;
import dev.orrery.protocol.services.StoredState;

/** All that a {@link Node} needs of whatever drives it. */
public interface Effects extends Environment {
    /** Asks for the state to be stored; the driver then calls {@link Node#stored}. It supersedes any earlier state. */
    void store(StoredState state);
}
