package dev.orrery.sim.faults;

import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;

/**
 * One feature's requests in a fault run, with a model of what has been acknowledged. A request that failed, or whose host
 * stopped before it returned, may or may not have taken effect.
 */
interface Workload extends SimulatedCluster.Listener {
    /** Runs once the first hosts have joined, before any fault. */
    default void begin() {}

    /** Makes a request of a running host. */
    void act(SimulatedHost host);

    /** Runs whenever some time has passed. */
    default void observe() {}

    /** Runs just before and just after each fault. */
    default void disturbed() {}

    /** Some host's tables are about to be corrupted. */
    default void corrupted() {}

    /** Runs when the faults have stopped, and does what the documents ask of an operator then. */
    default void repair() {}

    /** What the feature may add to the traffic of the whole idle fleet. */
    default int idleBytesPerSecond() {
        return 0;
    }

    /** Holds hosts that have settled, and can reach each other, to the model. It may run the cluster. */
    void verify(List<SimulatedHost> group);

    /** Takes something that a verified group must keep while a link is loaded, and returns the check that it did. */
    default Runnable holdUnderLoad(List<SimulatedHost> group) {
        return () -> {};
    }
}
