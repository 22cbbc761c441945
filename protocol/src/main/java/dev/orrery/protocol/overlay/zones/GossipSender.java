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
final class GossipSender {
    /** Roughly the most rows that one reply carries. */
    static final long REPLY_BYTES = 4 << 20;

    final RowSender rows;

    private final NodeContext context;
    private final View view;
    private final CatalogReplica replica;

    GossipSender(NodeContext context, ZoneTiming timing, Lifecycle lifecycle, View view, CatalogReplica replica) {
        this.context = context;
        this.view = view;
        this.replica = replica;
        this.rows = new RowSender(context, timing, lifecycle, peer -> ping(MessageType.PING, peer, view.tables()));
    }

    void ping(Contact peer) {
        ping(MessageType.PING, peer.address(), view.sharedWith(peer.name()));
    }

    /** Pings a host that may be of another group, and should then learn of this one at once. */
    void meet(Contact peer) {
        if (!peer.address().equals(context.self.address())) {
            ping(MessageType.MEET, peer.address(), view.sharedWith(peer.name()));
        }
    }

    /** The same for whoever is at an address, which compares as many of the tables as it shares. */
    void meet(Address address) {
        ping(MessageType.MEET, address, view.tables());
    }

    void acknowledge(Address to, boolean matched) {
        context.transport.send(
                to, context.message(MessageType.ACK).bool(matched).toByteArray());
    }

    /** Sends rows that were not asked for. The receiver replies with any newer ones that it has. */
    void show(Contact to, List<Update> updates) {
        context.transport.send(
                to.address(), encode(true, Update.toward(to.address(), updates, context), List.of(), true));
    }

    /** Asks a row's issuer for the whole of it. */
    void fetch(Row row) {
        context.transport.send(
                row.head().issuer().address(),
                encode(false, List.of(), List.of(new Digest.Want(row.lineage, 0)), true));
    }

    /** Sends rows and asks for others, unless there are none of either. */
    void reply(Peer to, List<Update> updates, List<Digest.Want> wants) {
        if (!updates.isEmpty() || !wants.isEmpty()) {
            rows.send(to.address(), encode(false, Update.toward(to.address(), updates, context), wants, true), false);
        }
    }

    /** Sends what a peer's digest shows that it lacks, and asks for what it has. */
    void answerDigest(Peer to, Digest.Lacking lacking, List<Digest.Want> wants, boolean takesLarge) {
        List<Update> updates = Update.toward(to.address(), lacking.updates(), context);
        rows.send(to.address(), encode(false, updates, wants, takesLarge), lacking.complete());
    }

    /** @param takesLarge whether {@link LargeChanges} are among what is wanted */
    private byte[] encode(boolean unasked, List<Update> updates, List<Digest.Want> wants, boolean takesLarge) {
        return context.message(MessageType.ROWS)
                .bool(unasked)
                .list(Digest.fitting(updates, 2 * REPLY_BYTES), Update::write)
                .list(wants, Digest.Want::write)
                .bool(takesLarge)
                .toByteArray();
    }

    private void ping(MessageType type, Address address, List<Table> tables) {
        ByteWriter out = context.message(type).fixed32((int) replica.catalog().hash());
        tables.forEach(table -> out.fixed32((int) table.hash()));
        context.transport.request(address, out.toByteArray());
    }
}
