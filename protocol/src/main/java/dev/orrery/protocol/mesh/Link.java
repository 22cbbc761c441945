package dev.orrery.protocol.mesh;

import dev.orrery.protocol.link.Address;
import java.util.HashMap;
import java.util.Map;

/** One spell in which this host and a neighbour hear each other, and what they have told each other in it. */
final class Link {
    final Adjacency adjacency;

    /** The last export of each program that was taken, so that one that was overtaken is not. */
    final Map<String, Long> programSequences = new HashMap<>(2);

    double length = 1;
    boolean closed;

    Statement heard = Statement.NONE;
    long updatesHeard;

    /** What the neighbour should come to hold. */
    Statement said = Statement.NONE;

    final Updates.Outbox outbox = new Updates.Outbox();

    Link(Adjacency adjacency) {
        this.adjacency = adjacency;
    }

    String name() {
        return adjacency.peer.name();
    }

    AgentId agent() {
        return adjacency.agent;
    }

    Address address() {
        return adjacency.peer.address();
    }
}
