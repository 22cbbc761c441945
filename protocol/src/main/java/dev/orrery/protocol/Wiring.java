package dev.orrery.protocol;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.keys.KeyRotation;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.overlay.mesh.MeshOverlay;
import dev.orrery.protocol.overlay.zones.ZoneOverlay;
import dev.orrery.protocol.queries.HostRow;
import dev.orrery.protocol.queries.QueryHandler;
import dev.orrery.protocol.services.Broadcast;
import dev.orrery.protocol.services.CatalogCommits;
import dev.orrery.protocol.services.CatalogStore;
import dev.orrery.protocol.services.CatalogWriter;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.services.SystemQueries;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Crypto;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Refusal;
import dev.orrery.protocol.transport.Transport;

/** Puts a node's parts together, and carries calls upward, from the transport and the fabric to those they concern. */
public final class Wiring implements Transport.Listener, Overlay.Client {
    public final NodeContext context;
    final Overlay overlay;
    public final CatalogStore store;
    final HostRow host;
    public final Platform platform;
    public final CatalogReplica replica;
    final QueryHandler queryHandler;
    final CatalogCommits commits;
    public final CatalogWriter writer;
    public final KeyRotation rotation;

    private final Surveys surveys;
    private volatile long revision;

    Wiring(Node node, NodeConfig config, Crypto crypto, long seed, StoredState stored, Effects effects) {
        this.context = new NodeContext(config, crypto, seed, effects, this);
        this.overlay = config.mesh() == null
                ? new ZoneOverlay(context, this, stored.peerCache())
                : new MeshOverlay(context, config.mesh(), this, stored.peerCache());
        this.store = new CatalogStore(context, stored, overlay);
        SystemQueries systemQueries = new SystemQueries(context, overlay);
        this.host = new HostRow(context, overlay, systemQueries::publish, this::advanceRevision);
        Broadcast broadcast = new Broadcast(context, host, systemQueries);
        this.platform = new Platform(node, context, overlay, systemQueries, broadcast);
        this.replica = new CatalogReplica(context, stored.catalog(), this::catalogChanged);
        this.queryHandler = new QueryHandler(context, host);
        this.commits = new CatalogCommits(context, replica, store, overlay);
        this.writer = new CatalogWriter(context, replica, commits, overlay);
        this.rotation = new KeyRotation(context, replica, writer, store, overlay, platform);
        this.surveys = new Surveys(queryHandler, rotation, broadcast);
        if (replica.catalog().hash() != stored.catalog().hash()) {
            store.keep(replica.catalog());
        }
        host.follow(replica.catalog());
    }

    /** Carries on with the changes to the catalog that are under way. */
    long pollChanges() {
        return Math.min(commits.poll(), store.poll());
    }

    long revision() {
        return revision;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes it.
    void advanceRevision() {
        revision++;
    }

    @Override
    public void transmit(Address to, byte[] packet) {
        context.effects.send(to, packet);
    }

    @Override
    public void message(Peer from, ByteReader in) {
        try {
            MessageType type = MessageType.read(in);
            context.observe(in.varint());
            commits.heardFrom(from);
            switch (type) {
                case KEEP -> commits.receiveKeep(from, in);
                case KEPT -> commits.receiveKept(from, in);
                case CATALOG_DIGEST -> replica.receiveDigest(from, in);
                case CATALOG_NEWS -> replica.learn(Catalog.News.read(in));
                case POST -> platform.posts().receive(from, in);
                default -> overlay.receive(type, from, in);
            }
        } catch (MalformedException e) {
            context.log.warn("malformed", "ignored a message from " + from.name() + ": " + e.getMessage());
        }
    }

    @Override
    public void refused(Address by, Refusal reason) {
        if (reason.isFromKeyHolder()) {
            context.log.warn("refused", reason.explain(by));
        }
        overlay.refused(by, reason);
    }

    @Override
    public void reachedSelf(Address address) {
        overlay.reachedSelf(address);
        context.effects.reachedSelf(address);
    }

    @Override
    public void overflowed(Address to) {
        context.log.warn("overflow", "dropped a message for " + to + ": too many are waiting to be sent");
    }

    @Override
    public Transport.Status status() {
        return new Transport.Status(
                context.self.address(), overlay.joined(), replica.catalog().removedKeyIds());
    }

    @Override
    public Catalog catalog() {
        return replica.catalog();
    }

    @Override
    public void learn(Catalog.News news) {
        replica.learn(news);
    }

    @Override
    public void reconcile(Address peer) {
        replica.reconcile(peer);
    }

    @Override
    public RequestHandler survey(byte[] question) {
        return surveys.open(question);
    }

    @Override
    public void changed() {
        advanceRevision();
        store.peersMayHaveChanged();
    }

    private void catalogChanged(Catalog catalog) {
        advanceRevision();
        store.keep(catalog);
        host.follow(catalog);
    }
}
