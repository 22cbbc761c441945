package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.MeshConfig;
import dev.orrery.api.NeighborStatus;
import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.base.Step;
import dev.orrery.base.Time;
import dev.orrery.fields.MeshProgram;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Headcount;
import dev.orrery.protocol.overlay.KnownHost;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.PeerCache;
import dev.orrery.protocol.overlay.Reply;
import dev.orrery.protocol.overlay.Request;
import dev.orrery.protocol.overlay.RequestHandlers;
import dev.orrery.protocol.overlay.Scope;
import dev.orrery.protocol.overlay.StandingState;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Refusal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Folds a mesh along a tree that is rooted at an elected leader.
 *
 * <p>{@link Neighborhood} finds the links that work, and {@link LeaderElection} runs the election over their beacons. {@link
 * Epochs} grows the tree and {@link Folding} folds it, each telling neighbours through {@link Updates}, which also spreads
 * the catalog and the {@link MemberList}. {@link TreeRequests} and {@link MeshRouter} run one-off questions, and {@link Arrival}
 * holds back a host that has only just started.
 */
public final class MeshOverlay implements Overlay, Mesh {
    /** A poll this late means that this host, and not its neighbours, was the silent one. */
    private static final long STALL_MILLIS = 500;

    /** After a stall this long its neighbours may have dropped it, and it gives them time to come back. */
    private static final long DROPPED_MILLIS = 1_800;

    private static final long REGROUP_MILLIS = 1_500;
    private static final long LEAVE_MILLIS = 1_000;

    private final NodeContext context;
    private final CatalogReplica replica;
    private final Signal changes = new Signal();
    private final Neighborhood neighborhood;
    private final LeaderElection leadership;
    private final MemberList memberList;
    private final StoredHosts storedHosts;
    private final NameConflict nameConflict;
    private final Arrival arrival;
    private final Updates updates;
    private final Epochs epochs;
    private final FailedHosts failedHosts;
    private final Folding folding;
    private final MeshRouter router;
    private final TreeRequests requests;
    private final Programs programs;
    private final List<Runnable> afterLeaving = new ArrayList<>(0);
    private long dueAt = Time.NEVER;
    private long refoldAt = Time.LONG_AGO;
    private long regroupedAt = Time.LONG_AGO;
    private long foldedCatalog;
    private long leaveBy = Time.NEVER;
    private boolean gone;

    public MeshOverlay(
            NodeContext context,
            MeshConfig config,
            CatalogReplica replica,
            RequestHandlers handlers,
            PeerCache remembered) {
        Events events = new Events();
        this.context = context;
        this.replica = replica;
        this.neighborhood = new Neighborhood(context, config, events);
        this.memberList = new MemberList(context, events);
        this.leadership = new LeaderElection(context, config, neighborhood, memberList, this::stir);
        this.storedHosts = new StoredHosts(context, memberList, remembered);
        this.nameConflict = new NameConflict(context, memberList);
        this.arrival = new Arrival(context, neighborhood, memberList, nameConflict, remembered);
        this.updates = new Updates(context, replica, neighborhood, memberList, storedHosts);
        this.epochs = new Epochs(context, neighborhood, leadership);
        this.failedHosts = new FailedHosts(context, memberList, remembered, this::stir);
        this.folding = new Folding(context, replica, changes, neighborhood, epochs, failedHosts);
        this.router = new MeshRouter(
                context,
                handlers,
                neighborhood,
                epochs,
                new Replies(context, replica, folding, failedHosts, neighborhood));
        this.requests = new TreeRequests(context, neighborhood, folding, router);
        this.programs = new Programs(context, neighborhood);
        context.scheduler.everyTurn(Step.FOLD, this::poll);
        context.scheduler.everyTurn(Step.STORE, this::poll);
        context.scheduler.everyTurn(Step.STORE, requests::poll);
    }

    @Override
    public void receive(MessageType type, Peer from, ByteReader in) {
        if (isAway()) {
            return;
        }
        switch (type) {
            case KNOCK -> neighborhood.receiveKnock(from);
            case BEACON -> neighborhood.receiveBeacon(from, Beacon.read(in));
            case GOODBYE -> neighborhood.receiveGoodbye(from, in.varint());
            case UPDATE -> {
                stir();
                updates.receive(from, in);
            }
            case ASK -> router.scatterGather.receiveAsk(from, in);
            case TELL -> router.scatterGather.receiveTell(from, in);
            case PROGRAM -> {
                Link link = neighborhood.link(from);
                if (link != null) {
                    programs.receive(link, in);
                }
            }
            default -> throw new MalformedException("a " + type + " message has no meaning in a mesh");
        }
    }

    private long poll() {
        long now = context.now();
        noticeStall();
        long due = memberList.poll();
        if (leaveBy == Time.NEVER) {
            nameConflict.review(joined(), () -> joined() || arrival.mayFound());
        }
        if (isAway()) {
            withdraw();
            due = Math.min(due, gone ? Time.NEVER : nameConflict.asideUntil());
        } else {
            due = Math.min(due, takePart());
        }

        if (leaveBy != Time.NEVER) {
            due = Math.min(due, finishLeaving());
        }
        dueAt = Math.max(now, isAway() ? due : Math.min(due, refoldAt));
        return dueAt;
    }

    private void noticeStall() {
        long lateMillis = context.time.since(dueAt);
        if (lateMillis > STALL_MILLIS) {
            neighborhood.forgive();
        }
        if (lateMillis > DROPPED_MILLIS) {
            regroupedAt = context.now() + REGROUP_MILLIS;
        }
    }

    private long takePart() {
        neighborhood.expire();
        long due = Math.min(leadership.poll(), programs.poll());
        if (context.now() >= refoldAt || foldedCatalog != replica.catalog().hash()) {
            foldedCatalog = replica.catalog().hash();
            boolean arrived = joined() || neighborhood.targets.areOnlyThisHost();
            long reportAt = arrived ? regroupedAt : arrival.reportAt();
            if (context.now() >= reportAt && neighborhood.links().isEmpty()) {
                storedHosts.restore(0);
            }
            long next = epochs.advance(reportAt);
            folding.refold();
            refoldAt = Math.min(next, failedHosts.dueAt());
        }
        // Beacons go first, so that a neighbour knows its way to the leader when it is offered a place in the tree.
        neighborhood.poll();
        due = Math.min(due, updates.poll());
        return Math.min(due, neighborhood.poll());
    }

    private boolean isAway() {
        return gone || context.now() < nameConflict.asideUntil();
    }

    private void withdraw() {
        neighborhood.closeAll();
        if (joined()) {
            folding.discard();
        }
    }

    private long finishLeaving() {
        if (!gone && context.now() < leaveBy && !updates.ledgerIsOut()) {
            return leaveBy;
        }
        gone = true;
        neighborhood.closeAll();
        List.copyOf(afterLeaving).forEach(Runnable::run);
        afterLeaving.clear();
        return Time.NEVER;
    }

    private void stir() {
        refoldAt = Time.LONG_AGO;
    }

    @Override
    public Optional<String> leader() {
        return Optional.ofNullable(folding.whole()).map(whole -> whole.tree().leader());
    }

    @Override
    public void name(Map<Address, Double> neighbors) {
        neighborhood.name(neighbors);
        stir();
    }

    @Override
    public List<NeighborStatus> neighbors() {
        return neighborhood.targets.statuses();
    }

    @Override
    public <R> ProgramRun run(MeshProgram<R> program, Consumer<R> listener) {
        return programs.start(program, listener);
    }

    @Override
    public void seeds(List<Address> seeds) {
        Map<Address, Double> costs = new LinkedHashMap<>();
        seeds.forEach(seed -> costs.put(seed, NO_COST));
        name(costs);
    }

    @Override
    public void reachedSelf(Address address) {
        neighborhood.targets.reachedSelf(address);
        stir();
    }

    @Override
    public void refused(Address by, Refusal reason) {
        neighborhood.targets.refused(by, reason);
        if (reason.isFromKeyHolder()) {
            memberList.foundUnreachable(by);
        }
    }

    @Override
    public boolean joined() {
        return folding.whole() != null;
    }

    @Override
    public String problem() {
        return arrival.problem();
    }

    @Override
    public long currentAsOf() {
        return folding.currentAsOf();
    }

    @Override
    public Optional<String> hub() {
        return leader();
    }

    @Override
    public boolean reachesAllDirectly() {
        return false;
    }

    @Override
    public List<Contact> peers() {
        return neighborhood.links().stream()
                .map(link -> new Contact(link.name(), link.address()))
                .toList();
    }

    /** A host talks only to its neighbours, so it holds just its own address, which shows that it has been in a mesh. */
    @Override
    public @Nullable PeerCache peerCache() {
        if (!joined()) {
            return null;
        }
        List<KnownHost> hosts = storedHosts.toStore();
        long members =
                memberList.entries().filter(entry -> entry.status().isMember()).count();
        return new PeerCache(
                context.self.name(),
                List.of(context.self.address()),
                members + failedHosts.unnamed(),
                Map.of(),
                Map.of(),
                hosts);
    }

    @Override
    public Headcount headcount() {
        Folding.Whole whole = folding.whole();
        TreeSize census = whole == null ? TreeSize.NONE : whole.census();
        return new Headcount(census.hosts(), census.failed());
    }

    @Override
    public int rowsHeld() {
        return neighborhood.links().size();
    }

    @Override
    public void publish(Cells cells) {
        folding.publish(cells);
        stir();
    }

    @Override
    public void announce(Entry entry) {
        stir();
    }

    @Override
    public @Nullable StandingState local(long queryId, String zone) {
        Folding.Whole whole = folding.whole();
        if (whole == null || !zone.equals(Names.ROOT)) {
            return null;
        }
        return new StandingState(
                whole.sides().whole(queryId, folding.own()), whole.census().failed());
    }

    @Override
    public void ask(Scope scope, Request request, Consumer<Reply> done) {
        requests.start(scope, request, done);
    }

    @Override
    public Signal changes() {
        return changes;
    }

    @Override
    public void leave(Runnable done) {
        if (leaveBy == Time.NEVER) {
            leaveBy = context.now() + LEAVE_MILLIS;
            nameConflict.renounce();
        }
        afterLeaving.add(done);
    }

    /** Carries news of links and of the ledger to the parts that it concerns. */
    private final class Events implements Neighborhood.Listener, MemberList.Listener {
        @Override
        public void linkChanged(Link link) {
            leadership.linkChanged(link);
            if (link.closed) {
                epochs.linkClosed(link);
                router.scatterGather.reviewHops();
            }
            stir();
        }

        @Override
        public boolean heard(Link link, Beacon.Audit audit, byte[] export) {
            leadership.hear(link, export);
            return updates.check(link, audit);
        }

        @Override
        public Beacon.Audit audit(@Nullable Link link) {
            return updates.audit(link);
        }

        @Override
        public void entered(MemberList.Entry entry, @Nullable Link source) {
            updates.spread(entry.host().name(), source);
            leadership.ledgerChanged();
            stir();
        }
    }
}
