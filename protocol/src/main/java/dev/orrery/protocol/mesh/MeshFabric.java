package dev.orrery.protocol.mesh;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.fold.Acquaintance;
import dev.orrery.protocol.fold.Cells;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.Entry;
import dev.orrery.protocol.fold.Errand;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.Headcount;
import dev.orrery.protocol.fold.KnownHost;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.Standing;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.fold.Tally;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.link.Refusal;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.MalformedException;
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
 * <p>{@link Neighborhood} finds the links that work, and {@link Leadership} runs the election over their beacons. {@link
 * Epochs} grows the tree and {@link Folding} folds it, each telling neighbours through {@link Updates}, which also spreads
 * the catalog and the {@link Ledger}. {@link Requests} and {@link Relay} run one-off questions, and {@link Arrival}
 * holds back a host that has only just started.
 */
public final class MeshFabric implements Fabric, Mesh {
    /** A poll this late means that this host, and not its neighbours, was the silent one. */
    private static final long STALL_MILLIS = 500;

    /** After a stall this long its neighbours may have dropped it, and it gives them time to come back. */
    private static final long DROPPED_MILLIS = 1_800;

    private static final long REGROUP_MILLIS = 1_500;
    private static final long LEAVE_MILLIS = 1_000;

    private final Station station;
    private final Client client;
    private final Neighborhood neighborhood;
    private final Leadership leadership;
    private final Ledger ledger;
    private final StoredHosts storedHosts;
    private final Claim claim;
    private final Arrival arrival;
    private final Updates updates;
    private final Epochs epochs;
    private final Absences absences;
    private final Folding folding;
    private final Relay relay;
    private final Requests requests;
    private final Programs programs;
    private final List<Runnable> afterLeaving = new ArrayList<>(0);
    private long dueAt = Time.NEVER;
    private long refoldAt = Time.LONG_AGO;
    private long regroupedAt = Time.LONG_AGO;
    private long foldedCatalog;
    private long leaveBy = Time.NEVER;
    private boolean gone;

    public MeshFabric(Station station, MeshConfig config, Client client, Acquaintance remembered) {
        Events events = new Events();
        this.station = station;
        this.client = client;
        this.neighborhood = new Neighborhood(station, config, events);
        this.ledger = new Ledger(station, events);
        this.leadership = new Leadership(station, config, neighborhood, ledger, this::stir);
        this.storedHosts = new StoredHosts(station, ledger, remembered);
        this.claim = new Claim(station, ledger);
        this.arrival = new Arrival(station, neighborhood, ledger, claim, remembered);
        this.updates = new Updates(station, client, neighborhood, ledger, storedHosts);
        this.epochs = new Epochs(station, neighborhood, leadership);
        this.absences = new Absences(station, ledger, remembered, this::stir);
        this.folding = new Folding(station, client, neighborhood, epochs, absences);
        this.relay = new Relay(station, epochs, new Replies(station, client, folding, absences, neighborhood));
        this.requests = new Requests(station, neighborhood, folding, relay);
        this.programs = new Programs(station, neighborhood);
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
            case ASK -> relay.receiveAsk(from, neighborhood.link(from), in);
            case TELL -> relay.receiveTell(from, in);
            case PROGRAM -> {
                Link link = neighborhood.link(from);
                if (link != null) {
                    programs.receive(link, in);
                }
            }
            default -> throw new MalformedException("a " + type + " message has no meaning in a mesh");
        }
    }

    @Override
    public long poll() {
        long now = station.now();
        noticeStall();
        long due = ledger.poll();
        if (leaveBy == Time.NEVER) {
            claim.review(joined(), () -> joined() || arrival.mayFound());
        }
        if (isAway()) {
            withdraw();
            due = Math.min(due, gone ? Time.NEVER : claim.asideUntil());
        } else {
            due = Math.min(due, takePart());
        }
        // What the relay gives up on, a request may hand straight back to it.
        relay.poll();
        due = Math.min(due, requests.poll());
        due = Math.min(due, relay.poll());
        if (leaveBy != Time.NEVER) {
            due = Math.min(due, finishLeaving());
        }
        dueAt = Math.max(now, isAway() ? due : Math.min(due, refoldAt));
        return dueAt;
    }

    private void noticeStall() {
        long lateMillis = station.time.since(dueAt);
        if (lateMillis > STALL_MILLIS) {
            neighborhood.forgive();
        }
        if (lateMillis > DROPPED_MILLIS) {
            regroupedAt = station.now() + REGROUP_MILLIS;
        }
    }

    private long takePart() {
        neighborhood.expire();
        long due = Math.min(leadership.poll(), programs.poll());
        if (station.now() >= refoldAt || foldedCatalog != client.catalog().hash()) {
            foldedCatalog = client.catalog().hash();
            boolean arrived = joined() || neighborhood.targets.areOnlyThisHost();
            long reportAt = arrived ? regroupedAt : arrival.reportAt();
            if (station.now() >= reportAt && neighborhood.links().isEmpty()) {
                storedHosts.restore(0);
            }
            long next = epochs.advance(reportAt);
            folding.refold();
            refoldAt = Math.min(next, absences.dueAt());
        }
        // Beacons go first, so that a neighbour knows its way to the leader when it is offered a place in the tree.
        neighborhood.poll();
        due = Math.min(due, updates.poll());
        return Math.min(due, neighborhood.poll());
    }

    private boolean isAway() {
        return gone || station.now() < claim.asideUntil();
    }

    private void withdraw() {
        neighborhood.closeAll();
        if (joined()) {
            folding.discard();
        }
    }

    private long finishLeaving() {
        if (!gone && station.now() < leaveBy && !updates.ledgerIsOut()) {
            return leaveBy;
        }
        gone = true;
        neighborhood.closeAll();
        List.copyOf(afterLeaving).forEach(Runnable::run);
        afterLeaving.clear();
        return relay.poll();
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
            ledger.foundUnreachable(by);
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
    public List<Contact> peers() {
        return neighborhood.links().stream()
                .map(link -> new Contact(link.name(), link.address()))
                .toList();
    }

    /** A host talks only to its neighbours, so it holds just its own address, which shows that it has been in a mesh. */
    @Override
    public @Nullable Acquaintance acquaintance() {
        if (!joined()) {
            return null;
        }
        List<KnownHost> hosts = storedHosts.toStore();
        long members =
                ledger.entries().filter(entry -> entry.status().isMember()).count();
        return new Acquaintance(
                station.self.name(),
                List.of(station.self.address()),
                members + absences.unnamed(),
                Map.of(),
                Map.of(),
                hosts);
    }

    @Override
    public Headcount headcount() {
        Folding.Whole whole = folding.whole();
        Census census = whole == null ? Census.NONE : whole.census();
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
    public @Nullable Standing local(long queryId, String zone) {
        Folding.Whole whole = folding.whole();
        if (whole == null || !zone.equals(Names.ROOT)) {
            return null;
        }
        return new Standing(
                whole.sides().whole(queryId, folding.own()), whole.census().failed());
    }

    @Override
    public void remote(long queryId, String zone, Consumer<Tally> done) {
        requests.start(Scope.zone(zone), new Errand.ReadStanding(queryId), done);
    }

    @Override
    public void surveyZone(String zone, byte[] question, Consumer<Tally> done) {
        requests.start(Scope.zone(zone), new Errand.Ask(question), done);
    }

    @Override
    public void surveyHost(String host, byte[] question, Consumer<Tally> done) {
        requests.start(Scope.host(host), new Errand.Ask(question), done);
    }

    @Override
    public void members(String zone, Consumer<Tally> done) {
        requests.start(Scope.zone(zone), new Errand.ListMembers(), done);
    }

    @Override
    public void children(String zone, List<Long> queryIds, Consumer<Tally> done) {
        requests.start(
                Scope.zone(zone), new Errand.ListChildren(queryIds), tally -> done.accept(Replies.liveChildren(tally)));
    }

    @Override
    public void forget(String name, Consumer<Tally> done) {
        requests.start(Scope.zone(name), new Errand.Forget(name), done);
    }

    @Override
    public void leave(Runnable done) {
        if (leaveBy == Time.NEVER) {
            leaveBy = station.now() + LEAVE_MILLIS;
            claim.renounce();
        }
        afterLeaving.add(done);
    }

    /** Carries news of links and of the ledger to the parts that it concerns. */
    private final class Events implements Neighborhood.Listener, Ledger.Listener {
        @Override
        public void linkChanged(Link link) {
            leadership.linkChanged(link);
            if (link.closed) {
                epochs.linkClosed(link);
                relay.linkClosed();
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
        public void entered(Ledger.Entry entry, @Nullable Link source) {
            updates.spread(entry.host().name(), source);
            leadership.ledgerChanged();
            stir();
        }
    }
}
