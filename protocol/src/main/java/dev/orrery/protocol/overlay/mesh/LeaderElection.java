package dev.orrery.protocol.overlay.mesh;

import static java.util.Objects.requireNonNull;

import dev.orrery.api.MeshConfig;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.fields.Election;
import dev.orrery.fields.Encoding;
import dev.orrery.fields.Export;
import dev.orrery.fields.Neighbor;
import dev.orrery.fields.NodeId;
import dev.orrery.fields.Round;
import dev.orrery.fields.Route;
import dev.orrery.fields.Spreading;
import dev.orrery.protocol.host.NodeContext;
import java.time.Duration;
import java.util.Arrays;

/**
 * Runs the election, and the G block that gives this host its shortest way to the leader.
 *
 * <p>Stale distances climb by the shortest link a round, which takes without end where lengths differ widely. So the
 * election, whose outcome does not depend on lengths, counts hops; and no way may have many more hops than the mesh has
 * hosts.
 */
final class LeaderElection {
    static final long PERIOD_MILLIS = 500;

    /** After this long without a change, the way to the leader is taken to be the right one. */
    private static final long STEADY_MILLIS = 1_000;

    /** Allows for the names of a way's hosts coming a little after the way. */
    private static final int SPARE_HOPS = 8;

    /** Several times what the longest names need. What a neighbour says here is passed on to the whole mesh. */
    private static final int MAX_EXPORT_BYTES = 4096;

    private record Outcome(String leader, Route route) {}

    private final NodeContext context;
    private final Rounds<Outcome> rounds;
    private final Neighborhood neighborhood;
    private final MemberList memberList;
    private final Runnable onChange;
    private final boolean beats;
    private Outcome outcome;
    private byte[] export = {};
    private long changedAt = Time.LONG_AGO;
    private long roundsRun;

    LeaderElection(
            NodeContext context,
            MeshConfig config,
            Neighborhood neighborhood,
            MemberList memberList,
            Runnable onChange) {
        Election election = switch (config.election()) {
            case PULSE -> Election.pulse();
            case WAVE -> Election.wave();
            case FEEDBACK -> Election.feedback();
        };
        this.context = context;
        this.neighborhood = neighborhood;
        this.memberList = memberList;
        this.onChange = onChange;
        this.beats = config.election() == MeshConfig.Algorithm.PULSE;
        this.outcome = new Outcome("", new Route(0, NodeId.of("")));
        this.rounds = new Rounds<>(
                context,
                round -> elect(round, election, config.priority()),
                Encoding.standard(),
                Duration.ofMillis(PERIOD_MILLIS),
                link -> 1);
    }

    /** Each leader has distances of its own, so that a dead one's need not climb out of the way. */
    private Outcome elect(Round round, Election election, double priority) {
        int maxHops = memberList.names().size() + SPARE_HOPS;
        NodeId leader = election.within(maxHops).leader(round, "leader", priority, id -> memberList.isGone(id.name()));
        Route route = round.partition(
                "region",
                Hashes.of(leader.name()),
                () -> Spreading.routeWithin(round, "route", leader.equals(round.self()), this::length, maxHops));
        return new Outcome(leader.name(), route);
    }

    private double length(Neighbor<?> neighbor) {
        return requireNonNull(neighborhood.link(neighbor.id().name())).length;
    }

    String leader() {
        return outcome.leader;
    }

    /** The neighbour on the shortest way to the leader; this host itself if it knows of none. */
    String next() {
        return outcome.route.next().name();
    }

    /** From when the way counts as steady, if it stays as it is. */
    long steadyAt() {
        return changedAt + STEADY_MILLIS;
    }

    void hear(Link link, byte[] theirs) {
        if (theirs.length > MAX_EXPORT_BYTES) {
            throw new MalformedException("its part in the election is too long");
        }
        if (theirs.length > 0 && rounds.hear(link, theirs)) {
            rounds.wake();
        }
    }

    void linkChanged(Link link) {
        if (link.closed) {
            rounds.forget(link);
        }
        rounds.wake();
    }

    void ledgerChanged() {
        rounds.wake();
    }

    long poll() {
        if (context.now() >= rounds.dueAt()) {
            runRound();
        }
        return rounds.dueAt();
    }

    /** Pulse waits by the clock. The others count rounds, so each of theirs is a period, and they run until still. */
    private void runRound() {
        Export before = rounds.device.export();
        Outcome latest;
        try {
            latest = rounds.run((beats ? context.now() : ++roundsRun * PERIOD_MILLIS) / 1000.0);
        } catch (ClassCastException | IllegalArgumentException e) {
            context.log.warn("election", "the election starts afresh, since a value in it makes no sense: " + e);
            rounds.forgetOlderThan(0);
            rounds.device.reset();
            return;
        }
        if (!beats && !before.sameState(rounds.device.export())) {
            rounds.wake();
        }
        if (!latest.equals(outcome)) {
            outcome = latest;
            changedAt = context.now();
            onChange.run();
        }
        byte[] encoded = rounds.export();
        if (!Arrays.equals(encoded, export)) {
            boolean mereBeat = beats && context.now() >= steadyAt() && encoded.length == export.length;
            export = encoded;
            neighborhood.export(encoded, !mereBeat);
        }
    }
}
