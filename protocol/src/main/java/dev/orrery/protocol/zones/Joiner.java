package dev.orrery.protocol.zones;

import dev.orrery.protocol.NodeConfig;
import dev.orrery.protocol.fold.Acquaintance;
import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.fold.Contact;
import dev.orrery.protocol.fold.Fabric;
import dev.orrery.protocol.fold.MessageType;
import dev.orrery.protocol.fold.Station;
import dev.orrery.protocol.link.Address;
import dev.orrery.protocol.link.Peer;
import dev.orrery.protocol.link.Refusal;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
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

    private final Station station;
    private final View view;
    private final Fabric.Client client;
    private final Intake intake;
    private final Reunion reunion;
    private final Hearing hearing;
    private final Remnants remnants;

    private boolean joined;
    private boolean mustReachPeer;

    /** Whether another host has asked to join through this one. */
    private boolean awaited;

    /** The table whose row for this host's branch is being followed; null while asking seeds. */
    private @Nullable Table frontier;

    /** What this host last knew of the cluster. */
    private Acquaintance known;

    /** Since when the tables have been kept without a break, here or by the hosts that handed them on. */
    private long unbrokenSince;

    private @Nullable Address admitter;
    private long beganAt = Time.NEVER;
    private long giveUpAt = Time.NEVER;
    private long askAt = Time.LONG_AGO;
    private int asked;
    private String obstacle = "";

    Joiner(
            Station station,
            View view,
            Fabric.Client client,
            Intake intake,
            Reunion reunion,
            Hearing hearing,
            Remnants remnants,
            Acquaintance known) {
        this.remnants = remnants;
        this.known = known;
        this.station = station;
        this.view = view;
        this.client = client;
        this.intake = intake;
        this.reunion = reunion;
        this.hearing = hearing;

        this.mustReachPeer = station.config.joining();
    }

    boolean joined() {
        return joined;
    }

    long unbrokenMillis() {
        return joined ? station.time.since(unbrokenSince) : 0;
    }

    String problem() {
        if (!obstacle.isEmpty()) {
            return "this agent has not joined: " + obstacle;
        }
        List<Address> seeds = reunion.seeds();
        if (frontier != null || !mustReachPeer) {
            return "this agent is still joining; try again in a moment";
        }
        return "this agent has not joined: "
                + (seeds.isEmpty() ? "no --join address has resolved yet" : "no agent has answered at " + seeds);
    }

    /** Joins again, through the peers that it knew. */
    void restart(Acquaintance lastKnown) {
        known = lastKnown;
        joined = false;
        mustReachPeer = false;
        frontier = null;
        beganAt = Time.NEVER;
        giveUpAt = Time.NEVER;
        askAt = Time.LONG_AGO;
        asked = 0;
        client.changed();
    }

    /** Stops taking part if another live host has taken this one's name. */
    void checkName() {
        Row row = view.leaf().find(view.host);
        if (joined && row != null && row.isAlive() && !row.head().issuer().equals(station.self)) {
            restart(Acquaintance.NONE);
            follow(view.leaf());
        }
    }

    void assumeJoined() {
        joined = true;
        reunion.assumeGreeted();
    }

    void askedToAdmit() {
        awaited = true;
    }

    void seedsChanged() {
        askAt = Time.LONG_AGO;
    }

    void refused(Address by, Refusal reason) {
        if (!joined && frontier == null && reunion.seeds().contains(by)) {
            obstacle = reason.explain(by);
        }
    }

    long poll() {
        long now = station.now();
        beganAt = Math.min(beganAt, now);
        List<Address> candidates = candidates();
        mustReachPeer &= !reunion.isOwnOnlySeed();
        if (candidates.isEmpty() && (frontier != null || !mustReachPeer)) {
            giveUpAt = now;
        } else if (giveUpAt == Time.NEVER && !mustReachPeer) {
            giveUpAt = now + PATIENCE_MILLIS;
        }
        if (candidates.stream().anyMatch(station.transport::receivingFrom)) {
            giveUpAt = Math.max(giveUpAt, now + PATIENCE_MILLIS);
        }
        if (now >= giveUpAt) {
            finish();
            return now;
        }
        if (now >= askAt && !candidates.isEmpty()) {
            ByteWriter out =
                    station.message(MessageType.JOIN).fixed64(client.catalog().hash());
            Digest.of(view.tables()).write(out);
            station.transport.request(candidates.get(asked % candidates.size()), out.toByteArray());
            asked++;
            askAt = now + (giveUpAt == Time.NEVER ? backOff() : MIN_RETRY_MILLIS);
        }
        return Math.min(giveUpAt, candidates.isEmpty() ? Time.NEVER : askAt);
    }

    void receiveAdmit(Peer from, ByteReader in) {
        Doorman.Verdict verdict = in.oneOf(List.of(Doorman.Verdict.values()));
        if (joined) {
            return;
        }
        if (verdict == Doorman.Verdict.NOT_JOINED) {
            if (frontier == null) {
                giveUpAt = Math.min(giveUpAt, station.now() + patienceWith(from));
            }
            return;
        }
        if (verdict != Doorman.Verdict.WAIT) {
            unbrokenSince = station.now() - Math.min(Row.number(in), NodeConfig.MAX_FORGET_AFTER_MILLIS);
            client.learn(Catalog.News.read(in));
            intake.accept(from, in.list(Update::read), new Intake.Source.Admission());
            hearing.confirmed();
        }
        if (verdict != Doorman.Verdict.COMPLETE) {
            giveUpAt = frontier == null && mustReachPeer ? Time.NEVER : station.now() + 2 * PATIENCE_MILLIS;
            asked = Math.max(0, candidates().indexOf(from.address()));
            askAt = verdict == Doorman.Verdict.WAIT ? station.aboutIn(backOff()) : station.now();
            return;
        }
        List<Table> shared = view.sharedWith(from.name());
        Table deepest = shared.get(shared.size() - 1);
        if (from.name().equals(station.self.name())) {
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
        return station.instance < seed.instance() ? PATIENCE_MILLIS / 3 : PATIENCE_MILLIS;
    }

    /** A tenth of the time spent so far. */
    private long backOff() {
        return Math.min(MAX_RETRY_MILLIS, MIN_RETRY_MILLIS + station.time.since(beganAt) / 10);
    }

    private void standAside(Peer namesake) {
        frontier = view.leaf();
        obstacle = "the name " + namesake.name() + " is taken by the agent at " + namesake.address()
                + "; give this one another --name";
        station.log.warn("name", obstacle);
        askAt = station.now() + MAX_RETRY_MILLIS;
        giveUpAt = askAt + Watchdog.EVICT_MILLIS;
    }

    private void follow(Table table) {
        frontier = table;
        obstacle = "";
        giveUpAt = station.now() + PATIENCE_MILLIS;
        askAt = station.now();
        asked = 0;
    }

    private List<Address> candidates() {
        if (frontier == null) {
            return reunion.waysIn();
        }
        Row row = frontier.find(frontier.own);
        if (row == null || !row.isAlive()) {
            return List.of();
        }
        return row.head().contacts().stream()
                .map(Contact::address)
                .filter(address -> !address.equals(station.self.address()))
                .toList();
    }

    private void finish() {
        view.beginRun(known.names().values());
        Table table = frontier;
        Row own = table == null || !view.tables().contains(table) ? null : table.find(table.own);
        if (table == null) {
            unbrokenSince = station.now();
        } else if (own != null) {
            remnants.inherit(table, own, view.expiryOf(table, own));
        }
        // Older tables have had time to forget hosts, so a name that they lack is no loss.
        if (station.time.since(unbrokenSince) < station.config.forgetAfterMillis()) {
            remnants.recall(known, table == null);
        }
        known = Acquaintance.NONE;
        for (Table held : view.tables()) {
            Row row = held.find(held.own);
            if (row != null) {
                held.post.resign(row.head().issuer());
            }
        }
        joined = true;
        obstacle = "";
        if (admitter != null) {
            reunion.greet(admitter);
        }
        reunion.joined();
        client.changed();
    }
}
