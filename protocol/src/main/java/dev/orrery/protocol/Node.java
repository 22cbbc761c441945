package dev.orrery.protocol;

import dev.orrery.api.Connectivity;
import dev.orrery.api.Consistency;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Roster;
import dev.orrery.api.Staleness;
import dev.orrery.api.StandingQuery;
import dev.orrery.api.Value;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.Environment;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.keys.KeyRotation;
import dev.orrery.protocol.keys.TrustService;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.RequestHandler;
import dev.orrery.protocol.overlay.RequestHandlers;
import dev.orrery.protocol.overlay.mesh.Mesh;
import dev.orrery.protocol.overlay.mesh.MeshOverlay;
import dev.orrery.protocol.overlay.zones.Convergence;
import dev.orrery.protocol.overlay.zones.ZoneOverlay;
import dev.orrery.protocol.queries.AttributeChanges;
import dev.orrery.protocol.queries.Attributes;
import dev.orrery.protocol.queries.HostRow;
import dev.orrery.protocol.queries.MaxAgeCache;
import dev.orrery.protocol.queries.MemberService;
import dev.orrery.protocol.queries.PartitionDetector;
import dev.orrery.protocol.queries.QueryExecution;
import dev.orrery.protocol.queries.QueryHandler;
import dev.orrery.protocol.queries.QueryService;
import dev.orrery.protocol.queries.QueryWatch;
import dev.orrery.protocol.queries.QueryWatches;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.queries.Watcher;
import dev.orrery.protocol.services.Broadcast;
import dev.orrery.protocol.services.CatalogCommits;
import dev.orrery.protocol.services.CatalogStore;
import dev.orrery.protocol.services.CatalogWriter;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Messenger;
import dev.orrery.protocol.services.Notices;
import dev.orrery.protocol.services.RequestQueue;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.services.SharedMap;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.Crypto;
import dev.orrery.protocol.transport.Transport;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One host of a cluster, as a single-threaded state machine. Packets, requests and the time go in; packets and events
 * come out through its {@link Environment}. It reads no clock, starts no thread and takes its randomness from a seed, so a
 * simulation runs exactly what ships.
 *
 * <p>Call {@link #poll} after each request and each batch of packets, and again at the time that it returns. Requests are
 * acted on there, and their futures complete there or in {@link #receive}; they fail with an {@link OrreryException}.
 */
public final class Node {
    /** The longest that {@link #leave} waits for other hosts. It waits for the disk besides. */
    public static final long MAX_LEAVE_MILLIS = Overlay.MAX_LEAVE_MILLIS;

    private final NodeContext context;
    private final CatalogReplica replica;
    private final Overlay overlay;
    private final Membership membership;
    private final RequestQueue requests;
    private final Notices notices;
    private final CatalogStore store;
    private final CatalogCommits commits;
    private final CatalogWriter writer;
    private final TrustService trust;
    private final HostRow host;
    private final QueryService queries;
    private final MemberService members;
    private final MaxAgeCache maxAgeCache;
    private final PartitionDetector partitions;
    private final QueryWatches watches;
    private @Nullable Services services;
    private volatile long revision;
    private volatile long currentAsOfMillis;

    /**
     * Each part is made from parts before it. No two nodes of a cluster, nor two runs of one, may share a seed.
     *
     * @param stored what the disk holds, already decoded so that simulated hosts can share one copy
     */
    public Node(NodeConfig config, Crypto crypto, long seed, StoredState stored, Disk disk, Environment environment) {
        context = new NodeContext(config, crypto, seed, environment);
        replica = new CatalogReplica(context, stored.catalog(), crypto.givenKeys());
        RequestHandlers handlers = new RequestHandlers();
        overlay = config.mesh() == null
                ? new ZoneOverlay(context, replica, handlers, stored.peerCache())
                : new MeshOverlay(context, config.mesh(), replica, handlers, stored.peerCache());
        context.dispatcher.otherwise(overlay);
        context.dispatcher.reportStatus(() -> new Transport.Status(
                context.self.address(),
                overlay.joined(),
                replica.catalog().removedKeyIds(),
                replica.catalog().entries().map(Entry::id).toList()));

        membership = new Membership(context, overlay);
        requests = new RequestQueue(context.scheduler, membership);
        notices = new Notices(context, overlay, membership);
        host = new HostRow(context, overlay, replica, notices::publish);
        handlers.register(
                RequestHandler.Kind.BROADCAST, in -> services().broadcast().read(in));
        context.dispatcher.on(
                MessageType.DIRECT, (from, in) -> services().messenger().receive(from, in));
        store = new CatalogStore(context, stored, replica, overlay, disk);
        commits = new CatalogCommits(
                context, replica, store, overlay, membership, () -> services().rpc());
        writer = new CatalogWriter(context, replica, commits, overlay);
        trust = new TrustService(
                context.signer,
                replica,
                writer,
                new KeyRotation(context, replica, writer, store, overlay, handlers),
                requests);

        Signal inputs = new Signal();
        inputs.listen(this::advanceRevision);
        List.of(overlay.changes(), replica.changes(), host.changes()).forEach(source -> source.listen(inputs::fire));
        queries = new QueryService(context, host, replica, new QueryHandler(context, host, handlers), overlay);
        members = new MemberService(overlay);
        maxAgeCache = new MaxAgeCache(context, host.attributes, queries, replica);
        partitions = new PartitionDetector(context, overlay, membership, queries);
        watches = new QueryWatches(context, membership, queries, partitions, replica.memory, inputs);
    }

    /**
     * Gives new nodes the tables that they would come to hold, so that a large simulation need not play out their
     * joining. They must be in zones, and have the same stored queries.
     *
     * @param failed hosts that are to count as failed
     */
    public static void converge(List<Node> nodes, List<Contact> failed, long nowMillis) {
        List<ZoneOverlay> overlays = new ArrayList<>(nodes.size());
        for (Node node : nodes) {
            if (!(node.overlay instanceof ZoneOverlay zones)) {
                throw new IllegalArgumentException(
                        node.name() + " is in a mesh, which cannot start converged: start its hosts and let them join");
            }
            overlays.add(zones);
            node.advanceTo(nowMillis);
            node.replica.catalog().active().forEach(node.host::refresh);
        }
        Convergence.impose(overlays, failed);
    }

    public String name() {
        return context.self.name();
    }

    /** For features that are built on this node. They are made at first use, so a node that needs none stays small. */
    public Services services() {
        if (services == null) {
            Broadcast broadcast = new Broadcast(context, overlay, membership, host, notices);
            Messenger messenger = new Messenger(context, membership, broadcast);
            Rpc rpc = new Rpc(context, messenger, broadcast);
            commits.serveOn(rpc);
            services = new Services(
                    context,
                    membership,
                    broadcast,
                    messenger,
                    rpc,
                    notices,
                    name -> new SharedMap(name, services(), replica, writer, store, requests),
                    (query, zone) -> query(query, zone).thenApply(Reading::answer));
        }
        return services;
    }

    /** The cluster's keys and certificates. */
    public TrustService trust() {
        return trust;
    }

    /** Takes in a datagram. Garbage changes nothing. */
    public void receive(Address from, byte[] packet, long nowMillis) {
        advanceTo(nowMillis);
        try {
            context.transport.receive(from, packet);
        } catch (MalformedException garbage) {
            // Anyone can send it, so it is not logged.
        }
    }

    /** Runs one turn, in the order of {@link TurnStep}. Returns when the next is due, which may be now. */
    public long poll(long nowMillis) {
        advanceTo(nowMillis);
        long dueAt = context.scheduler.runTurn();
        currentAsOfMillis = overlay.currentAsOf();
        return dueAt;
    }

    /** The addresses to join through. They are tried for as long as the node runs, so that split clusters merge. */
    public void seeds(List<Address> seeds) {
        overlay.seeds(List.copyOf(seeds));
    }

    /**
     * Says that this host's packets now leave from another address, and gives the one to advertise. The host keeps its name, its
     * run and everything that it holds.
     */
    public void changeAddress(Address advertised) {
        context.changeAddress(advertised);
    }

    /** Where a few live peers are, the nearest first. */
    public List<Address> peerAddresses() {
        return overlay.peers().stream().map(Contact::address).toList();
    }

    /** Why peers cannot reach this host at its advertised address; empty unless that is known. Any thread may call it. */
    public Optional<String> unreachableReason() {
        return overlay.unreachableReason();
    }

    /** The peers that answer, but to which updates have long been on their way, each with for how many milliseconds. */
    public Map<Address, Long> stuckUpdates() {
        return overlay.stuckUpdates();
    }

    /** Takes the operator's keys in place of those that it started with. They must be this cluster's. */
    public void givenKeys(List<ClusterKey> keys) {
        replica.replaceGivenKeys(keys);
    }

    /** Its leader, neighbours and programs. Throws {@link OrreryException} in a cluster of zones. */
    public Mesh mesh() {
        if (overlay instanceof Mesh mesh) {
            return mesh;
        }
        throw new OrreryException(
                OrreryException.Kind.BAD_INPUT,
                "this agent is in a cluster of zones, which has no neighbours and no leader of the whole;"
                        + " a mesh of agents started with --mesh does");
    }

    public boolean joined() {
        return membership.joined();
    }

    /** Why the node does not answer. */
    public Optional<String> problem() {
        return membership.problem();
    }

    /** Moves whenever a {@linkplain Reading#local local} reading may have changed. Any thread may read it. */
    public long revision() {
        return revision;
    }

    /** When there was last evidence that local readings are current. Any thread may read it. */
    public long currentAsOfMillis() {
        return currentAsOfMillis;
    }

    /** How many rows its tables hold. */
    public int rowsHeld() {
        return overlay.rowsHeld();
    }

    /** By this host's tables; none until it has joined. */
    public Headcount headcount() {
        return membership.headcount();
    }

    /** How many channels, unfinished messages and unfinished requests it holds. */
    public int backlog() {
        return context.transport.backlog() + requests.countOpen();
    }

    /** Throws if a host could not hold these attributes. */
    public static void checkAttributes(Map<String, Value> attributes) {
        Attributes.checkInitial(attributes);
    }

    /** Throws what {@link #set} would, and changes nothing. */
    public void check(AttributeChanges changes) {
        host.attributes.check(changes);
    }

    /** Sets attributes, all or none. {@link Value#NULL} removes one. */
    public void set(Map<String, Value> changes) {
        set(changes, Staleness.NONE);
    }

    public void set(Map<String, Value> changes, Staleness staleness) {
        set(AttributeChanges.of(changes), staleness);
    }

    /** A time to live runs from the next poll. */
    public void set(AttributeChanges changes, Staleness staleness) {
        host.attributes.set(changes, staleness);
    }

    public Map<String, Value> attributes() {
        return host.attributes.toMap();
    }

    /** Asks every host of a zone now. */
    public CompletableFuture<Reading> query(Query query, String zone) {
        return query(query, zone, Consistency.FRESH);
    }

    public CompletableFuture<Reading> query(Query query, String zone, Consistency consistency) {
        return requests.open(
                done -> queries.query(new QueryExecution.Spec(query, Names.zone(zone), consistency, false), done));
    }

    /** Runs a query, and answers with a row for each of its states: the pass, what it holds and its size. */
    public CompletableFuture<Reading> explain(Query query, String zone, Consistency consistency) {
        return requests.open(
                done -> queries.query(new QueryExecution.Spec(query, Names.zone(zone), consistency, true), done));
    }

    /** Reads a standing query: from this host's tables, with its own writes, if it is in the zone. */
    public CompletableFuture<Reading> get(String name, String zone) {
        return requests.open(done -> queries.get(name, Names.zone(zone), done));
    }

    /** A standing query's answer from hosts that were all read at most so long before the call. It may ask them. */
    public CompletableFuture<Reading> get(String name, String zone, long maxAgeMillis) {
        return requests.open(done -> maxAgeCache.get(name, Names.zone(zone), maxAgeMillis, done));
    }

    /** A standing query's answer at once, if this host's tables hold the answer. */
    public Optional<Reading> peek(String name, String zone) {
        return joined() ? queries.peek(name, Names.zone(zone)) : Optional.empty();
    }

    /** Follows a standing query: a reading at once, and another at each change. */
    public QueryWatch watch(String name, String zone, Watcher watcher) {
        return watches.add(name, zone, watcher);
    }

    /** The same for a watcher that acts on what it gets: while this host may be cut off, the last good reading stands. */
    public QueryWatch watchLastGood(String name, String zone, Watcher watcher) {
        return watches.addLastGood(name, zone, watcher);
    }

    /** As of the last poll. With {@code confirm}, the failures of the next few seconds are confirmed by asking the fleet. */
    public Connectivity connectivity(boolean confirm) {
        if (confirm) {
            partitions.want();
        }
        return partitions.status();
    }

    /** Completes once this host and one other have stored the query; this host alone, if the cluster has no other. */
    public CompletableFuture<Void> install(String name, Query query, boolean replace) {
        return requests.open(done -> writer.install(name, query, replace, done));
    }

    public CompletableFuture<Void> uninstall(String name) {
        return requests.open(done -> writer.uninstall(name, done));
    }

    /** The positions of the columns that tell a standing answer's rows apart. */
    public List<Integer> keyColumns(String name) {
        return replica.compiled.get(replica.find(name)).keyColumns();
    }

    public List<String> queryNames() {
        return replica.catalog().queries().stream().map(Definition::name).toList();
    }

    /** The standing queries, by name. */
    public List<StandingQuery> queries() {
        return replica.catalog().queries().stream()
                .map(definition -> new StandingQuery(definition.name(), definition.sql()))
                .toList();
    }

    public CompletableFuture<Roster> members(String zone) {
        return requests.open(done -> members.list(Names.zone(zone), done));
    }

    /** Stops counting a failed host as failed; given a zone, all its failed hosts. */
    public CompletableFuture<Void> forget(String name) {
        return requests.open(done -> members.forget(name, done));
    }

    /** Tells the others that this host is going, so that they do not count it as failed. The node cannot be used again. */
    public CompletableFuture<Void> leave() {
        CompletableFuture<Void> done = new CompletableFuture<>();
        requests.force(() -> membership.leave(() -> {
            store.leave();
            store.whenStored(error -> done.complete(null));
        }));
        return done;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // One thread writes it.
    private void advanceRevision() {
        revision++;
    }

    private void advanceTo(long nowMillis) {
        context.scheduler.advanceTo(nowMillis);
        host.tick();
    }
}
