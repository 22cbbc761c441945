package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.MeshConfig;
import dev.orrery.protocol.transport.Address;

/** One period in which this host and a neighbour hear each other. A link that has closed never opens again. */
final class Link {
    private static final int NEGLIGIBLE_MILLIS = 5;

    final Adjacency adjacency;
    private double length = 1;
    private int roundTripMillis;

    Link(Adjacency adjacency) {
        this.adjacency = adjacency;
    }

    String name() {
        return adjacency.peer().name();
    }

    Address address() {
        return adjacency.peer().address();
    }

    boolean isClosed() {
        return !equals(adjacency.link());
    }

    double length() {
        return length;
    }

    /** With empty queues, and to within a quarter. */
    int roundTripMillis() {
        return roundTripMillis;
    }

    /** Returns whether it changed. Each change may cost every link an update, so small ones are ignored. */
    boolean updateRoundTrip(int measuredMillis) {
        boolean changes = Math.abs(measuredMillis - roundTripMillis) > roundTripMillis / 4 + NEGLIGIBLE_MILLIS;
        roundTripMillis = changes ? measuredMillis : roundTripMillis;
        return changes;
    }

    /**
     * Sets the length from the cost that the ends give, if any. Returns whether it changed.
     *
     * @param minMillis the round trip with empty queues. If queues counted, the traffic of each new tree would
     *     change the lengths again
     */
    boolean updateLength(double cost, MeshConfig.LinkLength measure, int minMillis) {
        double before = length;
        double measured = Math.max(1, minMillis);
        if (cost != Mesh.NO_COST) {
            length = cost;
        } else if (measure == MeshConfig.LinkLength.HOP) {
            length = 1;
        } else if (Math.max(measured, length) > 1.5 * Math.min(measured, length) + 2) {
            // Smaller changes are ignored, or jitter would keep rebuilding the tree.
            length = measured;
        }
        return length != before;
    }
}
