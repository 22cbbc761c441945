package dev.orrery.protocol.testing;

import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** How a run's hosts are named and connected. */
public interface Shape {
    /** Adds a host, gives it its number and starts it. */
    SimulatedHost addHost(Fleet fleet);

    /** Adds the hosts that a run begins with. */
    default void addFirstHosts(Fleet fleet, int count) {
        for (int i = 0; i < count; i++) {
            addHost(fleet);
        }
    }

    int hosts();

    int idleBytesPerSecond();

    /** Chooses the hosts that are at a remote site, behind one link. */
    Predicate<SimulatedHost> remoteSite();

    /** Runs before each step of the workload, and traces whatever it changes. */
    default void step(Consumer<String> trace) {}

    /** The running hosts, in the groups that could reach each other if the network had no faults. */
    default List<List<SimulatedHost>> groups(Fleet fleet) {
        return List.of(fleet.cluster.running());
    }

    /** Whether a group must come to answer, once faults have stopped. It may run the cluster to find out. */
    default boolean shouldAnswer(List<SimulatedHost> group) {
        return true;
    }

    /** Runs until a group agrees on the truth, and fails if that takes too long. */
    default void settle(Fleet fleet, List<SimulatedHost> group) {
        fleet.settle(group, FleetChecks.SETTLE_MILLIS);
    }
}
