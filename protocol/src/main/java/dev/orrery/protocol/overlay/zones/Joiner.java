package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.host.Contact;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.PeerCache;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import dev.orrery.protocol.transport.Refusal;
import dev.orrery.protocol.transport.RoundTrips;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Finds this host's place. It fetches the tables that it shares with a seed; if one has a row that covers it, it fetches
 * from that row's representatives, and so on down. Until then it issues nothing, so it never claims to be a whole zone.
 *
 * <p>If the last such row is a host of its own name that answers from another address, it does not join for as long as
 * that host answers.
 */
final class Joiner {
    /** A wait before giving up. Its length is worked out afresh each time, since handshakes reveal the round trip meanwhile. */
    private record Patience(long since, ToLongFunction<ZoneTiming> millis) {
        static final Patience ENDLESS = new Patience(Time.NEVER, timing -> 0);

        long endsAt(ZoneTiming timing) {
            return since + millis.applyAsLong(timing);
        }
    }

    private final NodeContext context;
    private final ZoneTiming timing;
    private final Lifecycle lifecycle;
    private final View view;
    private final CatalogReplica replica;
    private final Reconnector reconnector;
    private final LostHosts lostHosts;
    private final Issuer issuer;
    private final Task task;

    /** Whether it may not found a cluster of its own. */
    private boolean mustReachPeer;

    /** Whether another host has asked to join through this one. */
    private boolean awaited;

    /** The table whose row for this host's branch is being followed; null while asking seeds. */
    private @Nullable Table frontier;

    /** What this host last knew of the cluster. */
    private PeerCache known;

    /** When the tables were begun, here or by the first of the hosts that handed them on. */
    private long tablesBeganAt;

    private @Nullable Address admitter;
    /** The longest round trip of the last host that answered, which knows the fleet as this one does not. */
    private long fleetRoundTripMillis;

    private long beganAt = Time.NEVER;
    private Patience patience = Patience.ENDLESS;
    private long askAt = Time.LONG_AGO;
    private int asked;
    private String obstacle = "";

    Joiner(
            NodeContext context,
            ZoneTiming timing,
            Lifecycle lifecycle,
            View view,
            CatalogReplica replica,
            Reconnector reconnector,
            LostHosts lostHosts,
            Issuer issuer,
            PeerCache known) {
        this.context = context;
        this.timing = timing;
        this.lifecycle = lifecycle;
        this.view = view;
        this.replica = replica;
        this.reconnector = reconnector;
        this.lostHosts = lostHosts;
        this.issuer = issuer;
        this.known = known;
        this.mustReachPeer = context.config.joining();
        this.task = lifecycle.untilLeaving(TurnStep.JOIN, this::join).wokenBy(view.headChanges, lifecycle.changes);
    }

    long tableAgeMillis() {
        return context.time.since(tablesBeganAt);
    }

    String problem() {
        if (!obstacle.isEmpty()) {
            return "this agent has not joined: " + obstacle;
        }
        List<Address> seeds = reconnector.seeds();
        if (frontier != null || !mustReachPeer) {
            return "this agent is still joining; try again in a moment";
        }
        return "this agent has not joined: "
                + (seeds.isEmpty() ? "no --join address has resolved yet" : "no agent has answered at " + seeds);
    }

    /** Joins again, through the peers that it knew. */
    void restart(PeerCache lastKnown) {
        known = lastKnown;
        mustReachPeer = false;
        frontier = null;
        beganAt = Time.NEVER;
        patience = Patience.ENDLESS;
        askAt = Time.LONG_AGO;
        asked = 0;
        lifecycle.setJoined(false);
    }

    void askedToAdmit() {
        awaited = true;
    }

    /**
     * The peer serves as a seed. It may count an earlier run of this host as alive for as long as this one answers, and the
     * rows that that run issued would then never change.
     */
    void pingedBy(Address peer) {
        if (mustReachPeer && frontier == null) {
            reconnector.remember(peer);
            task.wake();
        }
    }

    void seedsChanged() {
        askAt = Time.LONG_AGO;
        task.wake();
    }

    void reachedSelf() {
        task.wake();
    }

    void refused(Address by, Refusal reason) {
        if (!lifecycle.joined() && frontier == null && reconnector.seeds().contains(by)) {
            obstacle = reason.explain(by);
        }
    }

    private long join() {
        if (lifecycle.joined()) {
            Row row = view.leaf().find(view.host);
            if (row == null
                    || !row.isAlive()
                    || row.version.issuer() == context.instance
                    || row.head().issuer().equals(context.self)) {
                return Time.NEVER;
            }
            // Another live host has taken this one's name.
            restart(PeerCache.NONE);
            follow(view.leaf());
        }
        return askNext();
    }

    private long askNext() {
        long now = context.now();
        beganAt = Math.min(beganAt, now);
        List<Address> candidates = candidates();
        mustReachPeer &= !reconnector.isOwnOnlySeed();
        ZoneTiming toward = towardCandidates();
        boolean extend = patience.equals(Patience.ENDLESS)
                ? !mustReachPeer
                : patience.endsAt(toward) < now + toward.graceMillis()
                        && candidates.stream().anyMatch(context.transport::receivingFrom);
        if (extend) {
            patience = new Patience(now, ZoneTiming::graceMillis);
        }
        long giveUpAt = patience.endsAt(toward);
        if (now >= giveUpAt || (candidates.isEmpty() && (frontier != null || !mustReachPeer))) {
            finish();
            return Time.NEVER;
        }
        if (now >= askAt && !candidates.isEmpty()) {
            ByteWriter out =
                    context.message(MessageType.JOIN).fixed64(replica.catalog().hash());
            Digest.of(view.tables()).write(out);
            context.transport.request(candidates.get(asked % candidates.size()), out.toByteArray());
            asked++;
            // Each answer holds the tables, so no candidate is asked again before its answer is due.
            long pauseMillis = giveUpAt == Time.NEVER ? backOff() : timing.quickMillis();
            askAt = now
                    + Math.max(pauseMillis, context.transport.roundTrips.toSlowestOf(candidates) / candidates.size());
        }
        return Math.min(giveUpAt, candidates.isEmpty() ? Time.NEVER : askAt);
    }

    void receiveAdmit(Peer from, ByteReader in, Consumer<List<Update>> merge) {
        JoinHandler.Verdict verdict = JoinHandler.Verdict.CODES.read(in);
        if (lifecycle.joined()) {
            return;
        }
        task.wake();
        if (verdict == JoinHandler.Verdict.NOT_JOINED) {
            Patience withSeed = new Patience(context.now(), patienceWith(from));
            ZoneTiming toward = towardCandidates();
            if (frontier == null && withSeed.endsAt(toward) < patience.endsAt(toward)) {
                patience = withSeed;
            }
            return;
        }
        if (verdict != JoinHandler.Verdict.WAIT) {
            tablesBeganAt = context.now() - Math.min(Row.number(in), NodeConfig.MAX_FORGET_AFTER_MILLIS);
            fleetRoundTripMillis = in.upTo(RoundTrips.MAX_MILLIS);
            replica.learn(Catalog.News.read(in));
            merge.accept(in.list(Update::read));
        }
        if (verdict != JoinHandler.Verdict.COMPLETE) {
            patience = frontier == null && mustReachPeer
                    ? Patience.ENDLESS
                    : new Patience(context.now(), toward -> 2 * toward.graceMillis());
            asked = Math.max(0, candidates().indexOf(from.address()));
            askAt = verdict == JoinHandler.Verdict.WAIT ? context.aboutIn(backOff()) : context.now();
            return;
        }
        Table deepest = view.deepestSharedWith(from.name());
        if (from.name().equals(context.self.name())) {
            waitForName(from);
        } else if (frontier == null || deepest.scope.depth > frontier.scope.depth) {
            admitter = from.address();
            follow(deepest);
        }
    }

    /**
     * How long to wait for a seed that has not joined either. Hosts that start together and name each other must not
     * wait for ever. But many hosts with one slow seed must not each found a cluster, so those that nobody waits for wait longer.
     */
    private ToLongFunction<ZoneTiming> patienceWith(Peer seed) {
        if (!awaited) {
            return toward -> 4 * toward.graceMillis();
        }
        return context.instance < seed.instance() ? toward -> toward.graceMillis() / 3 : ZoneTiming::graceMillis;
    }

    private ZoneTiming towardCandidates() {
        return timing.over(Math.max(fleetRoundTripMillis, context.transport.roundTrips.toSlowestOf(candidates())));
    }

    /** Grows by a tenth of the time spent so far. */
    private long backOff() {
        return Math.min(timing.slowRetryMillis(), timing.quickMillis() + context.time.since(beganAt) / 10);
    }

    private void waitForName(Peer namesake) {
        frontier = view.leaf();
        obstacle = "the name " + namesake.name() + " is taken by the agent at " + namesake.address()
                + "; give this one another --name";
        context.log.warn("name", obstacle);
        askAt = context.now() + timing.slowRetryMillis();
        patience = new Patience(askAt, ZoneTiming::evictMillis);
    }

    private void follow(Table table) {
        frontier = table;
        obstacle = "";
        patience = new Patience(context.now(), ZoneTiming::graceMillis);
        askAt = context.now();
        asked = 0;
    }

    private List<Address> candidates() {
        if (frontier == null) {
            return reconnector.entryPoints();
        }
        Row row = frontier.find(frontier.own);
        if (row == null || !row.isAlive()) {
            return List.of();
        }
        return row.head().contacts().stream()
                .map(Contact::address)
                .filter(address -> !address.equals(context.self.address()))
                .toList();
    }

    private void finish() {
        view.beginRun(known.names().values());
        Table table = frontier;
        Row own = table == null || !view.tables().contains(table) ? null : table.find(table.own);
        if (table == null) {
            tablesBeganAt = context.now();
        } else if (own != null) {
            lostHosts.inherit(table, own, view.expiryOf(table, own));
        }
        // Older tables have had time to forget hosts, so a name that they lack is no loss.
        if (tableAgeMillis() < context.config.forgetAfterMillis()) {
            lostHosts.recall(known, table == null);
        }
        known = PeerCache.NONE;
        issuer.joined();
        obstacle = "";
        if (admitter != null) {
            reconnector.greet(admitter);
        }
        reconnector.joined();
        lifecycle.setJoined(true);
    }
}
