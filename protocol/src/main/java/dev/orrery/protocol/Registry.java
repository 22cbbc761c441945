package dev.orrery.protocol;

import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Definition;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** This host's copy of the catalog, and the exchange that makes two copies agree. */
final class Registry {
    private static final long RECONCILE_MILLIS = 200;
    private static final int MAX_REPLY_CHARS = 1 << 20;

    private final Station station;
    private final Consumer<Catalog> onChange;
    private Catalog catalog;
    private long reconciledAt = Time.LONG_AGO;

    Registry(Station station, Catalog stored, Consumer<Catalog> onChange) {
        this.station = station;
        this.onChange = onChange;
        this.catalog = stored;
        observe(stored.whole());
    }

    Catalog catalog() {
        return catalog;
    }

    /** The installed query of that name. */
    Definition find(String name) {
        Definition definition = catalog.entry(Names.query(name));
        if (definition == null || definition.isRemoval()) {
            throw new OrreryException(
                    OrreryException.Kind.NOT_FOUND,
                    "there is no standing query named " + name + "; `orrery queries` lists those installed");
        }
        return definition;
    }

    @SuppressWarnings("ReferenceEquality")
    void learn(Catalog.News news) {
        if (news.entries().isEmpty() && !news.whole()) {
            return;
        }
        observe(news);
        Catalog merged = catalog.merge(news);
        if (merged == catalog) {
            return;
        }
        if (merged.floor() > catalog.floor()) {
            reportDropped(merged);
        }
        catalog = merged;
        onChange.accept(merged);
    }

    void reconcile(Address peer) {
        if (station.time.since(reconciledAt) >= RECONCILE_MILLIS) {
            reconciledAt = station.now();
            sendDigest(peer, true);
        }
    }

    void receiveDigest(Peer from, ByteReader in) {
        boolean opening = in.bool();
        long floor = in.varint();
        Set<Long> theirs = new HashSet<>(in.list(ByteReader::fixed64));
        if (station.transport.sendingTo(from.address())) {
            return;
        }
        List<Definition> lacking = new ArrayList<>();
        long chars = 0;
        for (Definition entry : catalog.entries()) {
            if (!theirs.remove(entry.id()) && chars < MAX_REPLY_CHARS) {
                lacking.add(entry);
                chars += entry.sql().length();
            }
        }
        if (floor < catalog.floor() || !lacking.isEmpty()) {
            ByteWriter out = station.message(MessageType.CATALOG_NEWS);
            (floor < catalog.floor() ? catalog.whole() : catalog.news(lacking)).write(out);
            station.transport.deliver(from.address(), out.toByteArray());
        }
        if (opening && (floor > catalog.floor() || !theirs.isEmpty())) {
            sendDigest(from.address(), false);
        }
    }

    private void sendDigest(Address peer, boolean opening) {
        ByteWriter out = station.message(MessageType.CATALOG_DIGEST)
                .bool(opening)
                .varint(catalog.floor())
                .list(catalog.entries(), (entry, to) -> to.fixed64(entry.id()));
        station.transport.send(peer, out.toByteArray());
    }

    private void observe(Catalog.News news) {
        station.observe(news.floor());
        news.entries().forEach(entry -> station.observe(entry.stamp()));
    }

    private void reportDropped(Catalog merged) {
        List<String> dropped = catalog.queries().stream()
                .map(Definition::name)
                .filter(name -> merged.entry(name) == null)
                .toList();
        if (!dropped.isEmpty()) {
            station.log.warn(
                    "catalog",
                    "this host was cut off for long, and the cluster does not have these queries: " + dropped);
        }
    }
}
