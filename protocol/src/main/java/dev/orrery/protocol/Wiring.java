package dev.orrery.protocol;

import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Survey;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.link.Crypto;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.link.Refusal;
import dev.orrery.protocol.link.Transport;
import dev.orrery.protocol.mesh.MeshFabric;
import dev.orrery.protocol.zones.ZoneFabric;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.MalformedException;

/** Puts a node's parts together, and carries calls upward, from the transport and the fabric to those they concern. */
final class Wiring implements Transport.Listener, Fabric.Client {
    final Station station;
    final Fabric fabric;
    final Archive archive;
    final LocalHost host;
    final Platform platform;
    final Registry registry;
    final Sampler sampler;
    final Commits commits;
    final Installer installer;
    final Rotation rotation;

    private final Surveys surveys;
    private volatile long revision;

    Wiring(Node node, NodeConfig config, Crypto crypto, long seed, StoredState stored, Effects effects) {
        this.station = new Station(config, crypto, seed, effects, this);
        this.fabric = config.mesh() == null
                ? new ZoneFabric(station, this, stored.acquaintance())
                : new MeshFabric(station, config.mesh(), this, stored.acquaintance());
        this.archive = new Archive(station, stored, fabric);
        Boards boards = new Boards(station, fabric);
        this.host = new LocalHost(station, fabric, boards::publish, this::advanceRevision);
        Canvass canvass = new Canvass(station, host, boards);
        this.platform = new Platform(node, station, fabric, boards, canvass);
        this.registry = new Registry(station, stored.catalog(), this::catalogChanged);
        this.sampler = new Sampler(station, host);
        this.commits = new Commits(station, registry, archive, fabric);
        this.installer = new Installer(station, registry, commits, fabric);
        this.rotation = new Rotation(station, registry, installer, archive, fabric, platform);
        this.surveys = new Surveys(sampler, rotation, canvass);
        if (registry.catalog().hash() != stored.catalog().hash()) {
            archive.keep(registry.catalog());
        }
        host.follow(registry.catalog());
    }

    /** Carries on with the changes to the catalog that are under way. */
    long pollChanges() {
        return Math.min(commits.poll(), archive.poll());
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
        station.effects.send(to, packet);
    }

    @Override
    public void message(Peer from, ByteReader in) {
        try {
            MessageType type = MessageType.read(in);
            station.observe(in.varint());
            commits.heardFrom(from);
            switch (type) {
                case KEEP -> commits.receiveKeep(from, in);
                case KEPT -> commits.receiveKept(from, in);
                case CATALOG_DIGEST -> registry.receiveDigest(from, in);
                case CATALOG_NEWS -> registry.learn(Catalog.News.read(in));
                case POST -> platform.posts().receive(from, in);
                default -> fabric.receive(type, from, in);
            }
        } catch (MalformedException e) {
            station.log.warn("malformed", "ignored a message from " + from.name() + ": " + e.getMessage());
        }
    }

    @Override
    public void refused(Address by, Refusal reason) {
        if (reason.isFromKeyHolder()) {
            station.log.warn("refused", reason.explain(by));
        }
        fabric.refused(by, reason);
    }

    @Override
    public void reachedSelf(Address address) {
        fabric.reachedSelf(address);
        station.effects.reachedSelf(address);
    }

    @Override
    public void overflowed(Address to) {
        station.log.warn("overflow", "dropped a message for " + to + ": too many are waiting to be sent");
    }

    @Override
    public Transport.Status status() {
        return new Transport.Status(
                station.self.address(), fabric.joined(), registry.catalog().removedKeyIds());
    }

    @Override
    public Catalog catalog() {
        return registry.catalog();
    }

    @Override
    public void learn(Catalog.News news) {
        registry.learn(news);
    }

    @Override
    public void reconcile(Address peer) {
        registry.reconcile(peer);
    }

    @Override
    public Survey survey(byte[] question) {
        return surveys.open(question);
    }

    @Override
    public void changed() {
        advanceRevision();
        archive.peersMayHaveChanged();
    }

    private void catalogChanged(Catalog catalog) {
        advanceRevision();
        archive.keep(catalog);
        host.follow(catalog);
    }
}
