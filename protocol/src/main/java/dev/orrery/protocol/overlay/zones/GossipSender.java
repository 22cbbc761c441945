package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import java.util.List;

/** Sends the messages of {@link AntiEntropy}, which the other parts use too, to test a host or to show it rows. */
record GossipSender(NodeContext context, View view, CatalogReplica replica) {
    /** Roughly the most rows that one reply carries. */
    static final long REPLY_BYTES = 4 << 20;

    void ping(Contact peer) {
        ping(MessageType.PING, peer.address(), view.sharedWith(peer.name()));
    }

    /** Pings a host that may be of another group, and should then learn of this one at once. */
    void meet(Contact peer) {
        if (!peer.address().equals(context.self.address())) {
            ping(MessageType.MEET, peer.address(), view.sharedWith(peer.name()));
        }
    }

    /** The same for whoever is at an address. Every host shares the root's table. */
    void meet(Address address) {
        ping(MessageType.MEET, address, List.of(view.root()));
    }

    void acknowledge(Address to, boolean matched) {
        context.transport.send(
                to, context.message(MessageType.ACK).bool(matched).toByteArray());
    }

    /** Sends rows that were not asked for. The receiver replies with any newer ones that it has. */
    void show(Contact to, List<Update> updates) {
        sendRows(to.address(), true, updates, List.of());
    }

    /** Sends rows and asks for others, unless there are none of either. */
    void reply(Peer to, List<Update> updates, List<Digest.Want> wants) {
        if (!updates.isEmpty() || !wants.isEmpty()) {
            sendRows(to.address(), false, updates, wants);
        }
    }

    void sendRows(Address to, boolean unasked, List<Update> updates, List<Digest.Want> wants) {
        ByteWriter out = context.message(MessageType.ROWS).bool(unasked);
        out.list(Digest.fitting(updates, 2 * REPLY_BYTES), Update::write).list(wants, Digest.Want::write);
        context.transport.send(to, out.toByteArray());
    }

    private void ping(MessageType type, Address address, List<Table> tables) {
        ByteWriter out = context.message(type).fixed32((int) replica.catalog().hash());
        tables.forEach(table -> out.fixed32((int) table.hash()));
        context.transport.request(address, out.toByteArray());
    }
}
