package dev.orrery.protocol.overlay.mesh;

import dev.orrery.api.MeshConfig;
import dev.orrery.api.NeighborStatus;
import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.base.Signal;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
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
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The overlay for hosts that reach only their neighbours. It merges states along a tree rooted at an elected leader.
 * Its parts run in this order in a turn, each only if a signal or a deadline has woken it:
 *
 * <pre>
 * EXPIRE           {@link MemberList} forgets hosts that failed or left long ago
 * JOIN             {@link NameConflict} writes this host's own entry
 * DETECT_FAILURES  {@link Neighborhood} drops silent links
 * ELECT            {@link LeaderElection} and users' {@link Programs} run a round
 * RESHAPE          {@link Epochs} grows the tree, as far as {@link JoinGate} allows
 * FOLD             {@link TreeAggregation} merges the standing queries' states
 * PUSH             {@link Neighborhood} sends beacons, and then {@link Updates} sends all other changes
 * GOSSIP           {@link NamedNeighbors} asks for the links that are down
 * LEAVE            a leaving host closes its links
 * RETRY            {@link TreeRequests} runs waiting requests, through {@link MeshRouter}
 * </pre>
 */
public final class MeshOverlay implements Overlay, Mesh {
    private final NodeContext context;
    private final MeshTiming timing;
    private final Signal changes = new Signal();
    private final Neighborhood neighborhood;
    private final MemberList members;
    private final LeaderElection election;
    private final Programs programs;
    private final StoredHosts storedHosts;
    private final NameConflict nameConflict;
    private final JoinGate joinGate;
    private final Updates updates;
    private final Epochs epochs;
    private final FailedHosts failedHosts;
    private final TreeAggregation aggregation;
    private final MeshRouter router;
    private final TreeRequests requests;
    private final Task joining;
    private final Task leaving;
    private final List<Runnable> afterLeaving = new ArrayList<>(0);
    private long leaveBy = Time.NEVER;

    public MeshOverlay(
            NodeContext context,
            MeshConfig config,
            CatalogReplica replica,
            RequestHandlers handlers,
            PeerCache remembered) {
        this.context = context;
        timing = MeshTiming.of(context.config.failureTimeoutMillis());
        neighborhood = new Neighborhood(context, timing, config, this::checksums);
        members = new MemberList(context);
        election = new LeaderElection(context, timing, config, neighborhood, members);
        programs = new Programs(context, neighborhood);
        storedHosts = new StoredHosts(context, members, remembered);
        nameConflict = new NameConflict(context, members);
        joinGate = new JoinGate(context, timing, neighborhood, members, nameConflict, remembered);
        updates = new Updates(context, timing, replica, neighborhood, members, storedHosts);
        epochs = new Epochs(context, timing, neighborhood, updates, election);
        failedHosts = new FailedHosts(context, members, remembered);
        aggregation = new TreeAggregation(context, replica, neighborhood, updates, epochs, failedHosts);
        ReplyPlanner planner = new ReplyPlanner(context, replica, aggregation, failedHosts, neighborhood);
        router = new MeshRouter(context, timing, handlers, neighborhood, epochs, planner);
        requests = new TreeRequests(context, timing, neighborhood, aggregation, router);

        joining = neighborhood.task(TurnStep.JOIN, this::claimName).wokenBy(members.changes, neighborhood.changes);
        neighborhood
                .task(TurnStep.RESHAPE, this::growTree)
                .wokenBy(members.changes, neighborhood.changes, election.changes, updates.arrivals);
        leaving = context.scheduler
                .task(TurnStep.LEAVE, this::finishLeaving)
                .wokenBy(neighborhood.changes, updates.acknowledgements);
        List.of(aggregation.changes, neighborhood.changes, members.changes).forEach(part -> part.listen(changes::fire));
        aggregation.changes.listen(this::considerFounding);
    }

    @Override
    public void receive(MessageType type, Peer from, ByteReader in) {
        if (neighborhood.isWithdrawn()) {
            return;
        }
        considerFounding();
        switch (type) {
            case LINK_REQUEST -> neighborhood.receiveLinkRequest(from);
            case BEACON -> receiveBeacon(from, Beacon.read(in));
            case GOODBYE -> neighborhood.receiveGoodbye(from, in.varint());
            case UPDATE -> updates.receive(from, in);
            case ASK, ASK_CHECK, ASK_CANCEL, TELL -> router.scatterGather.receive(type, from, in);
            case PROGRAM -> programs.receive(from, in);
            default -> throw new MalformedException("a " + type + " message has no meaning in a mesh");
        }
    }

    private void receiveBeacon(Peer from, Beacon beacon) {
        neighborhood.receiveBeacon(from, beacon, (link, export) -> {
            election.receive(link, export);
            updates.check(link, beacon.checksums());
        });
    }

    private Beacon.Checksums checksums(@Nullable Link link) {
        return updates.checksums(link, link == null ? Time.NEVER : aggregation.lagSinceToward(link));
    }

    /** While the mesh has no founder, any message or complete tree may entitle this host to be one. */
    private void considerFounding() {
        if (!members.hasFounder()) {
            joining.wake();
        }
    }

    private long claimName() {
        BooleanSupplier mayFound = () -> joined() || joinGate.mayFound(updates::hasReceived);
        if (leaveBy == Time.NEVER && !nameConflict.claimName(joined(), mayFound)) {
            neighborhood.withdrawUntil(context.now() + timing.towardAll(context).nameRetryMillis());
            aggregation.discard();
            return neighborhood.withdrawnUntil();
        }
        return Time.NEVER;
    }

    private long growTree() {
        long reportAt = joinGate.reportAt(joined());
        if (context.now() >= reportAt && neighborhood.links().isEmpty()) {
            storedHosts.restore(0);
        }
        return epochs.advance(reportAt);
    }

    private long finishLeaving() {
        if (afterLeaving.isEmpty()) {
            return Time.NEVER;
        }
        if (context.now() < leaveBy && !updates.areMembersDelivered()) {
            return leaveBy;
        }
        neighborhood.withdrawUntil(Time.NEVER);
        // The callbacks store the peer cache, which only a host that has joined has.
        List.copyOf(afterLeaving).forEach(Runnable::run);
        afterLeaving.clear();
        aggregation.discard();
        return Time.NEVER;
    }

    @Override
    public Optional<String> leader() {
        return Optional.ofNullable(aggregation.complete())
                .map(complete -> complete.tree().leader());
    }

    @Override
    public void name(Map<Address, Double> neighbors) {
        neighborhood.name(neighbors);
    }

    @Override
    public List<NeighborStatus> neighbors() {
        return neighborhood.named.statuses();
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
        neighborhood.named.reachedSelf(address);
        neighborhood.changes.fire();
    }

    @Override
    public void refused(Address by, Refusal reason) {
        neighborhood.named.refused(by, reason);
        if (reason.isFromKeyHolder()) {
            members.foundUnreachable(by);
        }
    }

    @Override
    public boolean joined() {
        return aggregation.complete() != null;
    }

    @Override
    public String problem() {
        return joinGate.problem();
    }

    @Override
    public long currentAsOf() {
        return aggregation.currentAsOf();
    }

    @Override
    public long detectionMillis() {
        return neighborhood.links().stream()
                        .mapToLong(link -> link.adjacency.linkTiming().failureTimeoutMillis())
                        .reduce(timing.failureTimeoutMillis(), Math::max)
                + 2 * timing.towardAll(context).delayMillis();
    }

    @Override
    public Optional<String> hub() {
        return leader();
    }

    @Override
    public Map<Address, Long> stuckUpdates() {
        return updates.stuck();
    }

    @Override
    public boolean reachesAllDirectly() {
        return false;
    }

    @Override
    public long relayedRoundTripMillis() {
        TreeAggregation.CompleteTree complete = aggregation.complete();
        return complete == null ? 0 : complete.farthestMillis();
    }

    @Override
    public List<Contact> peers() {
        return neighborhood.links().stream()
                .map(link -> new Contact(link.name(), link.address()))
                .toList();
    }

    /** A host talks only to its neighbours, so the one address stored is its own. That shows it has been in a mesh. */
    @Override
    public @Nullable PeerCache peerCache() {
        if (!joined()) {
            return null;
        }
        List<KnownHost> hosts = storedHosts.toStore();
        long count = hosts.stream().filter(host -> host.status().isMember()).count() + failedHosts.unnamed();
        return new PeerCache(context.self.name(), List.of(context.self.address()), count, Map.of(), Map.of(), hosts);
    }

    @Override
    public Headcount headcount() {
        TreeAggregation.CompleteTree complete = aggregation.complete();
        return complete == null ? TreePosition.UNCOUNTED : complete.headcount();
    }

    @Override
    public long countEpoch() {
        TreeAggregation.CompleteTree complete = aggregation.complete();
        return complete == null ? 0 : complete.tree().epoch();
    }

    @Override
    public int rowsHeld() {
        return neighborhood.links().size();
    }

    @Override
    public void publish(Cells cells) {
        aggregation.publish(cells);
    }

    @Override
    public void announce(Entry entry) {
        // Updates sends every change of the catalog.
    }

    @Override
    public @Nullable StandingState local(long queryId, String zone) {
        TreeAggregation.CompleteTree complete = aggregation.complete();
        if (complete == null || !zone.equals(Names.ROOT)) {
            return null;
        }
        return new StandingState(
                complete.states().total(queryId, aggregation.own()),
                complete.headcount().failed());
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
            leaveBy = context.now() + timing.towardAll(context).leaveMillis();
            nameConflict.markLeft();
        }
        afterLeaving.add(done);
        leaving.wake();
    }
}
