package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Priority;
import java.util.List;

/** Has a running node send what no honest one would. It is in this package to reach the rows. */
public final class Rogue {
    private final NodeContext context;
    private final View view;
    private final CatalogReplica replica;

    public Rogue(Node node) {
        this.context = (NodeContext) TableCorruptor.field(node, "context");
        this.replica = (CatalogReplica) TableCorruptor.field(node, "replica");
        this.view = TableCorruptor.field(node, "overlay") instanceof ZoneOverlay overlay ? overlay.view : null;
    }

    public Catalog catalog() {
        return replica.catalog();
    }

    public Contact self() {
        return context.self;
    }

    /** Its own signature over another's name. */
    public Contact posingAs(String name) {
        return Contact.signed(name, context.self.address(), context.signer);
    }

    /** Under its own certificate. */
    public Entry sign(Entry entry) {
        return entry.proved(context.signer.sign(Entry.PURPOSE, entry.statement()));
    }

    public void sendEntries(Address to, Entry... entries) {
        ByteWriter out = context.message(MessageType.CATALOG_NEWS);
        Catalog.News.of(entries).write(out);
        context.transport.deliver(to, out.toByteArray(), Priority.STATE);
    }

    public void claimHost(Address to, Contact host) {
        push(
                to,
                Key.host(host.name()),
                Head.ofHost(host, NodeConfig.DEFAULT_FAILURE_TIMEOUT_MILLIS),
                1_000,
                Row.Status.ALIVE);
    }

    public void claimZone(Address to, String zone, Contact representative) {
        push(
                to,
                Key.zone(zone),
                Head.ofHost(representative, NodeConfig.DEFAULT_FAILURE_TIMEOUT_MILLIS),
                1_000,
                Row.Status.ALIVE);
    }

    public void bury(Address to, Contact host, long term) {
        push(
                to,
                Key.host(host.name()),
                Head.ofHost(host, NodeConfig.DEFAULT_FAILURE_TIMEOUT_MILLIS),
                term,
                Row.Status.FAILED);
    }

    /** Makes up a zone's row, and sends it as a change to the true one. */
    public void amendZone(Address to, String zone, Contact representative) {
        Row row = view.find(Key.zone(zone));
        push(
                to,
                row.next(Head.ofHost(representative, NodeConfig.DEFAULT_FAILURE_TIMEOUT_MILLIS), row.cells, 0)
                        .since(row.version.counter()));
    }

    /** A message of a type that this version does not have. */
    public void sendUnknownMessage(Address to) {
        context.transport.deliver(
                to, new ByteWriter().varint(1_000).varint(0).text("later").toByteArray(), Priority.STATE);
    }

    /** Entries as they are encoded, followed by a field that this version does not have. */
    public void sendEncodedEntries(Address to, byte[]... entries) {
        ByteWriter out =
                context.message(MessageType.CATALOG_NEWS).list(List.of(entries), (entry, list) -> list.raw(entry));
        context.transport.deliver(to, out.text("later").toByteArray(), Priority.STATE);
    }

    public void sendStamp(Address to, long stamp) {
        context.transport.deliver(
                to,
                new ByteWriter()
                        .varint(MessageType.CODES.code(MessageType.ACK))
                        .varint(stamp)
                        .bool(false)
                        .toByteArray(),
                Priority.STATE);
    }

    private void push(Address to, Key key, Head head, long term, Row.Status status) {
        push(
                to,
                new Update.Whole(
                        TableCorruptor.row(key, new Row.Version(term, 0, status, 1), head, Cells.NONE), 60_000));
    }

    private void push(Address to, Update update) {
        ByteWriter out = context.message(MessageType.PUSH).varint(0);
        Catalog.News.NONE.write(out);
        context.transport.deliver(to, out.list(List.of(update), Update::write).toByteArray(), Priority.STATE);
    }
}
