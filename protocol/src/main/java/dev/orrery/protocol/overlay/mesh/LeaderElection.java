package dev.orrery.protocol.overlay.mesh;

import static java.util.Objects.requireNonNull;

import dev.orrery.api.MeshConfig;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Signal;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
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
 * Runs the election, and finds this host's shortest route to the leader, as one {@code fields} program.
 *
 * <p>A stale distance grows by only the shortest link's length in each round, which can take very long if lengths
 * differ widely. So the election, whose outcome does not depend on lengths, counts hops. And no route may have many
 * more hops than the mesh has hosts.
 */
final class LeaderElection {

    /** A route can arrive a little before the member list has the names of its hosts. */
    private static final int SPARE_HOPS = 8;

    /** Several times what the longest names need. It is limited because it is passed on to the whole mesh. */
    private static final int MAX_EXPORT_BYTES = 4096;

    private record Outcome(String leader, Route route) {}

    /** Fires when the leader or the route has changed. */
    final Signal changes = new Signal();

    private final NodeContext context;
    private final MeshTiming timing;
    private final Rounds<Outcome> rounds;
    private final Neighborhood neighborhood;
    private final MemberList members;

    private final boolean isPulse;
    private Outcome outcome;
    private byte[] export = {};
    private long stableAt = Time.LONG_AGO;
    private long roundsRun;

    LeaderElection(
            NodeContext context, MeshTiming timing, MeshConfig config, Neighborhood neighborhood, MemberList members) {
        Election election = switch (config.election()) {
            case PULSE -> Election.pulse();
            case WAVE -> Election.wave();
            case FEEDBACK -> Election.feedback();
        };
        this.context = context;
        this.neighborhood = neighborhood;
        this.members = members;
        this.timing = timing;
        this.isPulse = config.election() == MeshConfig.Algorithm.PULSE;
        this.outcome = new Outcome("", new Route(0, NodeId.of("")));
        this.rounds = new Rounds<>(
                context,
                neighborhood.task(TurnStep.ELECT, this::runIfDue),
                round -> elect(round, election, config.priority()),
                Encoding.standard(),
                Duration.ofMillis(timing.electionPeriodMillis()),
                link -> 1);
        members.changes.listen(rounds::wake);
        neighborhood.onLinkChange(link -> {
            if (link.isClosed()) {
                rounds.forget(link);
            }
            rounds.wake();
        });
    }

    /** Distances are kept by leader, so those to a dead leader need not count up to the bound first. */
    private Outcome elect(Round round, Election election, double priority) {
        int maxHops = members.names().size() + SPARE_HOPS;
        NodeId leader =
                election.within(maxHops).leader(round, "leader", priority, id -> members.hasDeparted(id.name()));
        Route route = round.partition(
                "region",
                Hashes.of(leader.name()),
                () -> Spreading.routeWithin(round, "route", leader.equals(round.self()), this::length, maxHops));
        return new Outcome(leader.name(), route);
    }

    private double length(Neighbor<?> neighbor) {
        return requireNonNull(neighborhood.link(neighbor.id().name())).length();
    }

    String leader() {
        return outcome.leader;
    }

    /** The next hop on the shortest route to the leader; this host itself if it knows of none. */
    String nextHop() {
        return outcome.route.next().name();
    }

    /** From when the route counts as stable, unless it changes. */
    long stableAt() {
        return stableAt;
    }

    void receive(Link link, byte[] theirs) {
        if (theirs.length > MAX_EXPORT_BYTES) {
            throw new MalformedException("its part in the election is too long");
        }
        if (theirs.length > 0 && rounds.receive(link, theirs)) {
            rounds.wake();
        }
    }

    private long runIfDue() {
        if (context.now() >= rounds.dueAt()) {
            runRound();
        }
        return rounds.dueAt();
    }

    /** The pulse election goes by the clock. The others count rounds, so they run until their state stops changing. */
    private void runRound() {
        Export before = rounds.device.export();
        Outcome latest;
        try {
            latest = rounds.run((isPulse ? context.now() : ++roundsRun * timing.electionPeriodMillis()) / 1000.0);
        } catch (ClassCastException | IllegalArgumentException e) {
            context.log.warn("election", "the election starts afresh, since a value in it makes no sense: " + e);
            rounds.forgetOlderThan(0);
            rounds.device.reset();
            return;
        }
        if (!isPulse && !before.sameState(rounds.device.export())) {
            rounds.wake();
        }
        if (!latest.equals(outcome)) {
            outcome = latest;
            stableAt = context.now() + timing.towardAll(context).stableRouteMillis();
            changes.fire();
        }
        byte[] encoded = rounds.export();
        if (!Arrays.equals(encoded, export)) {
            boolean onlyPulse = isPulse && context.now() >= stableAt() && encoded.length == export.length;
            export = encoded;
            neighborhood.export(encoded, !onlyPulse);
        }
    }
}
