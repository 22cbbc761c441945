package dev.orrery.protocol.mesh;

import dev.orrery.protocol.link.Peer;

/** One run of an agent. The instance alone would not do: it is no secret, and an agent may state any for its own. */
record Identity(String name, long instance) {
    static final Identity UNKNOWN = new Identity("", 0);

    static Identity of(Peer peer) {
        return new Identity(peer.name(), peer.instance());
    }
}
