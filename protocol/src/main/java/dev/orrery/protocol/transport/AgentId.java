package dev.orrery.protocol.transport;

import org.jspecify.annotations.Nullable;

/** One run of an agent. It includes the name because an instance is no secret, and a peer can claim any. */
public record AgentId(String name, long instance) {
    public static AgentId of(Peer peer) {
        return new AgentId(peer.name(), peer.instance());
    }

    /** Written out, since it runs for each packet, and a record's own is slow until it has been fully compiled. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof AgentId that && instance == that.instance && name.equals(that.name);
    }

    @Override
    public int hashCode() {
        return 31 * name.hashCode() + Long.hashCode(instance);
    }
}
