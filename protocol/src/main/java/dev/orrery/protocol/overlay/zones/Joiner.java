package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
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
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds this host's place. It fetches the tables that it shares with a seed; if one has a row that covers it, it fetches
 * from that row's representatives, and so on down. Until then it issues nothing, so it never claims to be a whole zone.
 *
 * <p>If the last such row is a host of its own name that answers from another address, it stands aside for as long as
 * that host does.
 */
final class Joiner {
    private static final long MIN_RETRY_MILLIS = 100;
    private static final long MAX_RETRY_MILLIS = 1_000;

    /** How long to try a row's hosts, or remembered peers, before going on without them. */
    private static final long PATIENCE_MILLIS = 1_500;

    private static final long BYSTANDER_MILLIS = 6_000;

    private final NodeContext context;
    private final View view;
    private final CatalogReplica replica;
    private final RowMerger merger;
    private final Reconnector reconnector;
    private final LocalHealth health;
    private final Remnants remnants;

    private boolean joined;
    private boolean mustReachPeer;

    /** Whether another host has asked to join through this one. */
    private boolean awaited;

    /** The table whose row for this host's branch is being followed; null while asking seeds. */
    private @Nullable Table frontier;

    /** What this host last knew of the cluster. */
    private PeerCache known;

    /** Since when the tables have been kept without a break, here or by the hosts that handed them on. */
    private long unbrokenSince;

    private @Nullable Address admitter;
    private long beganAt = Time.NEVER;
    private long giveUpAt = Time.NEVER;
    private long askAt = Time.LONG_AGO;
    private int asked;
    private String obstacle = "";

    Joiner(
            NodeContext context,
            View view,
            CatalogReplica replica,
            RowMerger merger,
            Reconnector reconnector,
            LocalHealth health,
            Remnants remnants,
            PeerCache known) {
        this.remnants = remnants;
        this.known = known;
        this.context = context;
        this.view = view;
        this.replica = replica;
        this.merger = merger;
        this.reconnector = reconnector;
        this.health = health;

        this.mustReachPeer = context.config.joining();
    }

    boolean joined() {
        return joined;
    }

    long unbrokenMillis() {
        return joined ? context.time.since(unbrokenSince) : 0;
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
        joined = false;
        mustReachPeer = false;
        frontier = null;
        beganAt = Time.NEVER;
        giveUpAt = Time.NEVER;
        askAt = Time.LONG_AGO;
        asked = 0;
        view.changes.fire();
    }

    /** Stops taking part if another live host has taken this one's name. */
    void checkName() {
        Row row = view.leaf().find(view.host);
        if (joined && row != null && row.isAlive() && !row.head().issuer().equals(context.self)) {
            restart(PeerCache.NONE);
            follow(view.leaf());
        }
    }

    void assumeJoined() {
        joined = true;
        reconnector.assumeGreeted();
    }

    void askedToAdmit() {
        awaited = true;
    }

    void seedsChanged() {
        askAt = Time.LONG_AGO;
    }

    void refused(Address by, Refusal reason) {
        if (!joined && frontier == null && reconnector.seeds().contains(by)) {
            obstacle = reason.explain(by);
        }
    }

    long poll() {
        long now = context.now();
        beganAt = Math.min(beganAt, now);
        List<Address> candidates = candidates();
        mustReachPeer &= !reconnector.isOwnOnlySeed();
        if (candidates.isEmpty() && (frontier != null || !mustReachPeer)) {
            giveUpAt = now;
        } else if (giveUpAt == Time.NEVER && !mustReachPeer) {
            giveUpAt = now + PATIENCE_MILLIS;
        }
        if (candidates.stream().anyMatch(context.transport::receivingFrom)) {
            giveUpAt = Math.max(giveUpAt, now + PATIENCE_MILLIS);
        }
        if (now >= giveUpAt) {
            finish();
            return now;
        }
        if (now >= askAt && !candidates.isEmpty()) {
            ByteWriter out =
                    context.message(MessageType.JOIN).fixed64(replica.catalog().hash());
            Digest.of(view.tables()).write(out);
            context.transport.request(candidates.get(asked % candidates.size()), out.toByteArray());
            asked++;
            askAt = now + (giveUpAt == Time.NEVER ? backOff() : MIN_RETRY_MILLIS);
        }
        return Math.min(giveUpAt, candidates.isEmpty() ? Time.NEVER : askAt);
    }

    void receiveAdmit(Peer from, ByteReader in) {
        JoinHandler.Verdict verdict = in.oneOf(List.of(JoinHandler.Verdict.values()));
        if (joined) {
            return;
        }
        if (verdict == JoinHandler.Verdict.NOT_JOINED) {
            if (frontier == null) {
                giveUpAt = Math.min(giveUpAt, context.now() + patienceWith(from));
            }
            return;
        }
        if (verdict != JoinHandler.Verdict.WAIT) {
            unbrokenSince = context.now() - Math.min(Row.number(in), NodeConfig.MAX_FORGET_AFTER_MILLIS);
            replica.learn(Catalog.News.read(in));
            merger.accept(from, in.list(Update::read), new RowMerger.Source.Admission());
            health.confirmed();
        }
        if (verdict != JoinHandler.Verdict.COMPLETE) {
            giveUpAt = frontier == null && mustReachPeer ? Time.NEVER : context.now() + 2 * PATIENCE_MILLIS;
            asked = Math.max(0, candidates().indexOf(from.address()));
            askAt = verdict == JoinHandler.Verdict.WAIT ? context.aboutIn(backOff()) : context.now();
            return;
        }
        List<Table> shared = view.sharedWith(from.name());
        Table deepest = shared.get(shared.size() - 1);
        if (from.name().equals(context.self.name())) {
            standAside(from);
        } else if (frontier == null || deepest.scope.depth > frontier.scope.depth) {
            admitter = from.address();
            follow(deepest);
        }
    }

    /**
     * How long to wait for a seed that has not joined either. Hosts that start together and name each other must not
     * wait for ever, but a crowd that nobody waits for must not found a cluster each.
     */
    private long patienceWith(Peer seed) {
        if (!awaited) {
            return BYSTANDER_MILLIS;
        }
        return context.instance < seed.instance() ? PATIENCE_MILLIS / 3 : PATIENCE_MILLIS;
    }

    /** A tenth of the time spent so far. */
    private long backOff() {
        return Math.min(MAX_RETRY_MILLIS, MIN_RETRY_MILLIS + context.time.since(beganAt) / 10);
    }

    private void standAside(Peer namesake) {
        frontier = view.leaf();
        obstacle = "the name " + namesake.name() + " is taken by the agent at " + namesake.address()
                + "; give this one another --name";
        context.log.warn("name", obstacle);
        askAt = context.now() + MAX_RETRY_MILLIS;
        giveUpAt = askAt + FailureDetector.EVICT_MILLIS;
    }

    private void follow(Table table) {
        frontier = table;
        obstacle = "";
        giveUpAt = context.now() + PATIENCE_MILLIS;
        askAt = context.now();
        asked = 0;
    }

    private List<Address> candidates() {
        if (frontier == null) {
            return reconnector.waysIn();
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
            unbrokenSince = context.now();
        } else if (own != null) {
            remnants.inherit(table, own, view.expiryOf(table, own));
        }
        // Older tables have had time to forget hosts, so a name that they lack is no loss.
        if (context.time.since(unbrokenSince) < context.config.forgetAfterMillis()) {
            remnants.recall(known, table == null);
        }
        known = PeerCache.NONE;
        for (Table held : view.tables()) {
            Row row = held.find(held.own);
            if (row != null) {
                held.post.resign(row.head().issuer());
            }
        }
        joined = true;
        obstacle = "";
        if (admitter != null) {
            reconnector.greet(admitter);
        }
        reconnector.joined();
        view.changes.fire();
    }
}
