package dev.orrery.protocol.overlay.mesh;

import dev.orrery.protocol.transport.Address;
import java.util.HashMap;
import java.util.Map;

/** One spell in which this host and a neighbour hear each other, and what they have told each other in it. */
final class Link {
    final Adjacency adjacency;

    /** The last export of each program that was taken, so that one that was overtaken is not. */
    final Map<String, Long> programSequences = new HashMap<>(2);

    double length = 1;
    boolean closed;

    LinkState heard = LinkState.NONE;
    long updatesHeard;

    /** What the neighbour should come to hold. */
    LinkState said = LinkState.NONE;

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
