package dev.orrery.coordination.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.VoterStatus;
import dev.orrery.coordination.locks.LockFleet.Host;
import dev.orrery.coordination.locks.voter.Logs;
import dev.orrery.sim.cluster.Links;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Locks where round trips are long or disks are slow. For a long run: -Dlocks.seeds=100. */
class WideNetworkTest {
    private static final int SEEDS = Integer.getInteger("locks.seeds", 5);
    private static final long TTL = LockClaim.DEFAULT_TTL_MILLIS;

    @ParameterizedTest
    @CsvSource({"300, 2", "700, 2", "1000, 2", "2, 300", "2, 500", "600, 200"})
    void healthyVotersGrantALockAndKeepTheirLeader(long roundTripMillis, long syncMillis) {
        for (int seed = 0; seed < SEEDS; seed++) {
            LockFleet fleet = new LockFleet(seed, 3, 0);
            fleet.voters.forEach(voter -> voter.syncMillis = syncMillis);
            start(fleet, (from, to) -> roundTripMillis / 2);
            int term = latestTerm(fleet);

            List<String> losses = hold(fleet.last());
            fleet.cluster.runFor(60_000);

            assertThat(losses).as("seed %d", seed).isEmpty();
            assertThat(latestTerm(fleet)).as("seed %d", seed).isEqualTo(term);
        }
    }

    @ParameterizedTest
    @CsvSource({"2, 2, 2", "90, 180, 250", "300, 300, 300"})
    void aLeaseOutlivesTheLeaderOfVotersOnThreeContinents(long first, long second, long third) {
        List<Long> roundTrips = List.of(first, second, third);
        List<Long> failovers = new ArrayList<>();
        for (int seed = 0; seed < SEEDS; seed++) {
            LockFleet fleet = new LockFleet(seed, 3, 1);
            fleet.cluster.links().jitter(first > 2 ? 5 : 0);
            start(fleet, (from, to) -> site(from) == site(to) ? 1 : roundTrips.get(site(from) + site(to) - 1) / 2);
            List<String> losses = hold(fleet.last());
            fleet.cluster.runFor(10_000 + fleet.random.nextInt(2_000));

            fleet.leader().crash();
            long crashedAt = fleet.cluster.now();
            fleet.last().take("other", TTL);
            failovers.add(fleet.cluster.now() - crashedAt);
            fleet.cluster.runFor(10_000);

            assertThat(losses).as("seed %d", seed).isEmpty();
        }
        failovers.sort(null);
        System.out.printf(
                "round trips %s: the next grant after %d ms, at worst %d%n",
                roundTrips, failovers.get(SEEDS / 2), failovers.get(SEEDS - 1));
    }

    /** Each voter has two near neighbours, and a long link lies between any two voters. */
    @Test
    void votersOfAMeshKeepTheirLeaderAcrossLongLinksThatAreNotTheirOwn() {
        for (int seed = 0; seed < SEEDS; seed++) {
            LockFleet fleet = new LockFleet(seed, 3, 6);
            Collections.swap(fleet.hosts, 1, 3);
            Collections.swap(fleet.hosts, 2, 6);
            fleet.inRing();
            List<SimulatedHost> ring =
                    fleet.hosts.stream().map(host -> host.machine).toList();
            start(fleet, (from, to) -> ring.indexOf(from) % 3 + ring.indexOf(to) % 3 == 3 ? 500 : 1);
            int term = latestTerm(fleet);

            List<String> losses = hold(fleet.voters.get(0));
            fleet.cluster.runFor(60_000);

            assertThat(losses).as("seed %d", seed).isEmpty();
            assertThat(latestTerm(fleet)).as("seed %d", seed).isEqualTo(term);
        }
    }

    @Test
    void votersWhoseDisksBecomeSlowSettleOnALeader() {
        LockFleet fleet = LockFleet.started(1, 3, 1);
        fleet.voters.forEach(voter -> voter.syncMillis = 900);
        fleet.leader().start();
        fleet.cluster.runFor(30_000);

        assertThat(fleet.last().take("job", 60_000).held()).isTrue();
    }

    @Test
    void oneSlowVoterOfFiveDoesNotDelayTheNextLeader() {
        LockFleet fleet = LockFleet.started(1, 5, 1);
        fleet.followers().get(0).syncMillis = 3_000;
        hold(fleet.last());
        fleet.cluster.runFor(30_000);

        fleet.leader().crash();

        assertThat(fleet.cluster.runUntil(() -> fleet.voters.stream().anyMatch(voter -> voter.leads), 3_000))
                .isTrue();
    }

    @Test
    void aRequestThatIsRepeatedWhileTheDiskSyncsEntersTheLogOnce() {
        LockFleet fleet = LockFleet.started(1, 3, 1);
        fleet.voters.forEach(voter -> voter.syncMillis = 300);
        long first = fleet.last().take("a", 60_000).key().fence();

        assertThat(fleet.last().take("b", 60_000).key().fence()).isEqualTo(first + 1);
    }

    @ParameterizedTest
    @ValueSource(longs = {1_000, 30_000, 120_000})
    void aLeaseOutlivesTheLeaderWhateverTheFailureTimeout(long timeoutMillis) {
        LockFleet fleet = startWithTimeout(timeoutMillis);
        List<String> losses = hold(fleet.last());

        fleet.leader().crash();
        fleet.cluster.runFor(30_000);

        assertThat(losses).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(longs = {1_000, 30_000, 120_000})
    void aDeadVoterIsUnreachableAfterTwoSecondsWhateverTheFailureTimeout(long timeoutMillis) {
        LockFleet fleet = startWithTimeout(timeoutMillis);
        Host dead = fleet.followers().get(0).crash();
        long askedAt = fleet.cluster.now();

        assertThat(fleet.roles()).containsEntry(dead.name(), VoterStatus.Role.UNREACHABLE);
        assertThat(fleet.cluster.now() - askedAt).isBetween(2_000L, 2_500L);
    }

    private static LockFleet startWithTimeout(long millis) {
        SimulatedCluster cluster = new SimulatedCluster(1).withSettings(node -> node.failureTimeoutMillis(millis));
        LockFleet fleet = new LockFleet(cluster, 1, 3, 1);
        start(fleet, (from, to) -> 1);
        return fleet;
    }

    /** The one host that is no voter is beside the first. */
    private static int site(SimulatedHost host) {
        return host.index() % 3;
    }

    private static void start(LockFleet fleet, Links.Latency latency) {
        fleet.cluster.links().latency(latency);
        fleet.hosts.forEach(Host::start);
        fleet.cluster.runFor(60_000);
    }

    /** Returns the list that will say why the lease was lost. */
    private static List<String> hold(Host host) {
        List<String> losses = new ArrayList<>();
        LockClaim claim = host.take("job", TTL);
        host.client().keep(claim, losses::add);
        return losses;
    }

    private static int latestTerm(LockFleet fleet) {
        return fleet.voters.stream()
                .mapToInt(voter -> Logs.term(voter.copyLog()))
                .max()
                .orElseThrow();
    }
}
