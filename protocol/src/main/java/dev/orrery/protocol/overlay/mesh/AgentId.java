package dev.orrery.protocol.overlay.mesh;

import dev.orrery.protocol.transport.Peer;

/** One run of an agent. The instance alone would not do: it is no secret, and an agent may state any for its own. */
record AgentId(String name, long instance) {
    static final AgentId UNKNOWN = new AgentId("", 0);

    static AgentId of(Peer peer) {
        return new AgentId(peer.name(), peer.instance());
    }
}
