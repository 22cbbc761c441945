package dev.orrery.protocol.transport;

/** One run of an agent. It includes the name because an instance is no secret, and a peer can claim any. */
public record AgentId(String name, long instance) {
    public static AgentId of(Peer peer) {
        return new AgentId(peer.name(), peer.instance());
    }
}
