package dev.orrery.protocol.catalog;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Priority;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** This host's copy of the catalog, and the exchange that makes two copies agree. */
public final class CatalogReplica {
    private static final long RECONCILE_MILLIS = 200;
    private static final int MAX_REPLY_BYTES = 1 << 20;

    public final CatalogValidator validator;
    public final StandingMemory memory;
    public final CompiledQueries compiled;
    private final NodeContext context;
    private final Signal changes = new Signal();
    private List<ClusterKey> givenKeys;
    private Catalog catalog;

    /** The changes of key and the revocations that the transport has been told of. */
    private List<Entry> applied = List.of();

    private long reconciledAt = Time.LONG_AGO;

    public CatalogReplica(NodeContext context, Catalog stored, List<ClusterKey> givenKeys) {
        this.context = context;
        this.givenKeys = givenKeys;
        this.validator = new CatalogValidator(context);
        this.catalog = validator.restore(stored);
        this.memory = new StandingMemory(context);
        this.compiled = new CompiledQueries(memory);
        compiled.follow(catalog);
        applyKeyChanges();

        context.dispatcher.on(MessageType.CATALOG_DIGEST, this::receiveDigest);
        context.dispatcher.on(MessageType.CATALOG_NEWS, (from, in) -> learn(Catalog.News.read(in)));
    }

    /** Fires when the catalog has changed. */
    public Signal changes() {
        return changes;
    }

    /** The keys that this host accepts under that catalog. The one that starts handshakes is first. */
    public List<ClusterKey> ring(Catalog of) {
        return of.ring(givenKeys);
    }

    /** Takes the operator's keys in place of those that it started with. They must be this cluster's. */
    public void replaceGivenKeys(List<ClusterKey> keys) {
        givenKeys = List.copyOf(keys);
        applyKeys();
    }

    public Catalog catalog() {
        return catalog;
    }

    /** The installed query of that name. */
    public Definition find(String name) {
        Definition definition = catalog.query(Names.query(name));
        if (definition == null) {
            throw new OrreryException(
                    OrreryException.Kind.NOT_FOUND,
                    "there is no standing query named " + name + "; `orrery queries` lists those installed");
        }
        return definition;
    }

    public void learn(Catalog.News news) {
        Catalog before = catalog;
        catalog = news.entries().isEmpty() ? before : validator.merge(before, news);
        if (catalog.hash() != before.hash()) {
            reportDropped(before);
            compiled.follow(catalog);
            applyKeyChanges();
            changes.fire();
        }
    }

    public void reconcile(Address peer) {
        if (context.time.since(reconciledAt) >= RECONCILE_MILLIS) {
            reconciledAt = context.now();
            sendDigest(peer, true);
        }
    }

    private void receiveDigest(Peer from, ByteReader in) {
        boolean opening = in.bool();
        Set<Long> theirs = new HashSet<>(in.list(ByteReader::fixed64));
        if (context.transport.sendingTo(from.address())) {
            return;
        }
        Catalog.News lacking =
                Catalog.News.upTo(MAX_REPLY_BYTES, catalog.entries().filter(entry -> !theirs.contains(entry.hash())));
        if (!lacking.entries().isEmpty()) {
            ByteWriter out = context.message(MessageType.CATALOG_NEWS);
            lacking.write(out);
            context.transport.deliver(from.address(), out.toByteArray(), Priority.STATE);
        }
        catalog.entries().forEach(entry -> theirs.remove(entry.hash()));
        if (opening && !theirs.isEmpty()) {
            sendDigest(from.address(), false);
        }
    }

    private void sendDigest(Address peer, boolean opening) {
        ByteWriter out = context.message(MessageType.CATALOG_DIGEST)
                .bool(opening)
                .list(catalog.entries().toList(), (entry, to) -> to.fixed64(entry.hash()));
        context.transport.send(peer, out.toByteArray());
    }

    private void applyKeyChanges() {
        List<Entry> latest = catalog.entries(Entry.class).stream()
                .filter(entry -> entry instanceof KeyChange || entry instanceof Revocation)
                .toList();
        if (!latest.equals(applied)) {
            applied = latest;
            applyKeys();
        }
    }

    /** Gives the transport the current keys, which has it check every session against them and the revocations. */
    private void applyKeys() {
        List<ClusterKey> ring = ring(catalog);
        if (ring.isEmpty()) {
            context.log.warn(
                    "keys", "the cluster has removed every key that this host has; give it the current --key-file");
        }
        context.transport.admit(ring);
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
            context.log.warn(
                    "catalog",
                    "dropped these queries, which the cluster removed long ago or never accepted: " + dropped);
        }
    }
}
