package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.MeshConfig;
import dev.orrery.protocol.transport.Address;

/** One period in which this host and a neighbour hear each other. A link that has closed never opens again. */
final class Link {
    final Adjacency adjacency;
    private double length = 1;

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

    /** Sets the length from the cost that the ends give, if any. Returns whether it changed. */
    boolean updateLength(double cost, MeshConfig.LinkLength measure) {
        double before = length;
        double measured = Math.max(1, adjacency.roundTripMillis());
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
