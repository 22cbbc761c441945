package dev.orrery.protocol;

import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Definition;
import dev.orrery.protocol.fold.Entry;
import dev.orrery.protocol.fold.KeyChange;
import dev.orrery.protocol.fold.MapName;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.Revocation;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.link.ClusterKey;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** This host's copy of the catalog, and the exchange that makes two copies agree. */
final class Registry {
    private static final long RECONCILE_MILLIS = 200;
    private static final int MAX_REPLY_BYTES = 1 << 20;

    final Vetting vetting;
    private final Station station;
    private final Consumer<Catalog> onChange;
    private Catalog catalog;

    /** The changes of key and the revocations that the transport has been told of. */
    private List<Entry> admitted = List.of();

    private long reconciledAt = Time.LONG_AGO;

    Registry(Station station, Catalog stored, Consumer<Catalog> onChange) {
        this.station = station;
        this.onChange = onChange;
        this.vetting = new Vetting(station);
        this.catalog = vetting.restore(stored);
        adopt();
    }

    Catalog catalog() {
        return catalog;
    }

    /** The installed query of that name. */
    Definition find(String name) {
        Definition definition = catalog.query(Names.query(name));
        if (definition == null) {
            throw new OrreryException(
                    OrreryException.Kind.NOT_FOUND,
                    "there is no standing query named " + name + "; `orrery queries` lists those installed");
        }
        return definition;
    }

    void learn(Catalog.News news) {
        Catalog before = catalog;
        catalog = news.entries().isEmpty() ? before : vetting.merge(before, news);
        if (catalog.hash() != before.hash()) {
            reportDropped(before);
            adopt();
            onChange.accept(catalog);
        }
    }

    void reconcile(Address peer) {
        if (station.time.since(reconciledAt) >= RECONCILE_MILLIS) {
            reconciledAt = station.now();
            sendDigest(peer, true);
        }
    }

    void receiveDigest(Peer from, ByteReader in) {
        boolean opening = in.bool();
        Set<Long> theirs = new HashSet<>(in.list(ByteReader::fixed64));
        if (station.transport.sendingTo(from.address())) {
            return;
        }
        Catalog.News lacking =
                Catalog.News.upTo(MAX_REPLY_BYTES, catalog.entries().filter(entry -> !theirs.contains(entry.hash())));
        if (!lacking.entries().isEmpty()) {
            ByteWriter out = station.message(MessageType.CATALOG_NEWS);
            lacking.write(out);
            station.transport.deliver(from.address(), out.toByteArray());
        }
        catalog.entries().forEach(entry -> theirs.remove(entry.hash()));
        if (opening && !theirs.isEmpty()) {
            sendDigest(from.address(), false);
        }
    }

    private void sendDigest(Address peer, boolean opening) {
        ByteWriter out = station.message(MessageType.CATALOG_DIGEST)
                .bool(opening)
                .list(catalog.entries().toList(), (entry, to) -> to.fixed64(entry.hash()));
        station.transport.send(peer, out.toByteArray());
    }

    private void adopt() {
        List<Entry> latest = catalog.entries(Entry.class).stream()
                .filter(entry -> entry instanceof KeyChange || entry instanceof Revocation)
                .toList();
        if (!latest.equals(admitted)) {
            admitted = latest;
            admit();
        }
    }

    /** Reviews every channel. */
    void admit() {
        List<ClusterKey> ring = catalog.ring(station.givenKeys);
        if (ring.isEmpty()) {
            station.log.warn(
                    "keys", "the cluster has removed every key that this host has; give it the current --key-file");
        }
        station.transport.admit(ring);
    }

    private void reportDropped(Catalog before) {
        List<String> dropped = before.queries().stream()
                .filter(query -> !catalog.holds(query)
                        && catalog.query(query.name()) == null
                        && !catalog.map(MapName.CLUSTER)
                                .isReplaced(query.version().dot()))
                .map(Definition::name)
                .toList();
        if (!dropped.isEmpty()) {
            station.log.warn(
                    "catalog",
                    "dropped these queries, which the cluster removed long ago or never accepted: " + dropped);
        }
    }
}
