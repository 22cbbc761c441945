package dev.orrery.protocol.overlay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.Member;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.Role;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.FleetChecks;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code failed} counts every host that vanished, and none that left. */
class MembershipTest {
    @ParameterizedTest(name = "{0} stay and {1} leave within {2} ms")
    @CsvSource({
        "4, 100, 0",
        "4, 100, 1000",
        "4, 50, 100",
        "0, 3, 0",
        "0, 30, 100",
        "0, 100, 0",
        "0, 100, 300",
        "0, 100, 3000"
    })
    void hostsThatLeaveTogetherDoNotCountAsFailed(int staying, int leaving, int withinMillis) {
        for (long seed = 0; seed < Long.getLong("membership.seeds", 1); seed++) {
            List<String> names = new ArrayList<>(named("/core/h", 3));
            names.addAll(named("/pods/stay", staying));
            names.addAll(named("/pods/p" + seed + "-", leaving));
            Fleet fleet = new Fleet(new SimulatedCluster(seed)).start(names);
            SplittableRandom random = new SplittableRandom(seed);
            for (SimulatedHost host : fleet.cluster.hosts().subList(3 + staying, names.size())) {
                fleet.cluster.at(fleet.cluster.now() + 1 + random.nextInt(withinMillis + 1), host::leave);
            }
            List<Answer> answers = fleet.answersDuring(fleet.in("/core"), () -> fleet.cluster.runFor(20_000));
            assertThat(answers).as("seed %d", seed).extracting(Answer::failed).containsOnly(0L);
            fleet.settle(0);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aNewHostInADeadZoneHidesNoneOfItsHosts(boolean disksKept) {
        Fleet fleet = Fleet.of(Fleet.zoned(20, 2));
        List<SimulatedHost> dead = fleet.in("/z1");
        dead.forEach(SimulatedHost::crash);
        fleet.settle(10_000);
        fleet.start("/z1/new");
        assertFailedEverywhere(fleet, 10);
        for (int back = 1; back <= dead.size(); back++) {
            (disksKept ? dead.get(back - 1) : dead.get(back - 1).wipeDisk()).start();
            assertFailedEverywhere(fleet, 10 - back);
        }
    }

    @ParameterizedTest(name = "before the restart: {0}")
    @ValueSource(booleans = {false, true})
    void moreDeparturesThanASketchHoldsHideNoFailedHost(boolean before) {
        List<String> names = new ArrayList<>(List.of("/pods/stay"));
        names.addAll(named("/core/h", 8));
        Fleet fleet = new Fleet(new SimulatedCluster(1)).start(names);
        Runnable churn = () -> {
            for (int batch = 0; batch < 8; batch++) {
                List<SimulatedHost> pods = named("/pods/p" + batch + "-", 16).stream()
                        .map(fleet::start)
                        .toList();
                fleet.cluster.runFor(2_000);
                pods.forEach(SimulatedHost::leave);
                fleet.cluster.runFor(3_000);
            }
        };
        if (before) {
            churn.run();
        }
        fleet.cluster.running().forEach(SimulatedHost::crash);
        fleet.host(0).start();
        fleet.cluster.runFor(5_000);
        if (!before) {
            churn.run();
        }
        assertFailedEverywhere(fleet, 8);
    }

    @Test
    void aSeedThatLostItsDiskHidesNoHostOfItsDeadZone() {
        for (long seed = 0; seed < 6; seed++) {
            Fleet fleet = new Fleet(new SimulatedCluster(seed)).start(Fleet.zoned(8, 2));
            fleet.in("/z0").forEach(SimulatedHost::crash);
            fleet.settle(10_000);
            fleet.host(0).wipeDisk().start();
            assertFailedEverywhere(fleet, 3);
        }
    }

    @ParameterizedTest(name = "in a mesh: {0}")
    @ValueSource(booleans = {false, true})
    void afterEveryHostHasCrashedNewcomersHideNone(boolean mesh) {
        Fleet fleet = star(mesh, 5);
        fleet.cluster.hosts().forEach(SimulatedHost::crash);
        fleet.host(0).start();
        fleet.start("/z0/new");
        fleet.start("/z9/new");
        assertFailedEverywhere(fleet, 4);
        fleet.host(1).wipeDisk().start();
        assertFailedEverywhere(fleet, 3);
    }

    @ParameterizedTest(name = "in a mesh: {0}")
    @ValueSource(booleans = {false, true})
    void aHostThatLeftAndRestartsCutOffKnowsWhatItLacks(boolean mesh) {
        Fleet fleet = star(mesh, 5);
        stop(fleet, fleet.host(0));
        fleet.cluster.links().partition(fleet.host(0)::equals);
        fleet.host(0).start();
        fleet.cluster.runFor(5_000);
        assertThat(fleet.totals(fleet.host(0)).failed()).isEqualTo(4);
        fleet.cluster.links().heal();
        assertFailedEverywhere(fleet, 0);
    }

    @ParameterizedTest(name = "in a mesh: {0}")
    @ValueSource(booleans = {false, true})
    void hostsThatLeftAreListedUntilTheyReturnOrAreForgotten(boolean mesh) {
        Fleet fleet = star(mesh, 6);
        stop(fleet, fleet.host(2));
        stop(fleet, fleet.host(3));
        SimulatedHost newcomer = fleet.start("/z1/new");
        assertFailedEverywhere(fleet, 0);
        assertThat(left(fleet, newcomer)).containsExactly("/z0/h2", "/z1/h3");
        fleet.host(2).start();
        fleet.cluster.await(newcomer.node().forget("/z1/h3"));
        assertFailedEverywhere(fleet, 0);
        assertThat(left(fleet, newcomer)).isEmpty();
    }

    @ParameterizedTest(name = "in a mesh: {0}")
    @ValueSource(booleans = {false, true})
    void aHostThatWasOffBringsBackNoneThatLeftOrWereForgotten(boolean mesh) {
        for (long offMillis : List.of(0L, 150_000L)) {
            SimulatedCluster cluster = new SimulatedCluster(1)
                    .withSettings(node -> node.forgetAfterMillis(100_000).mesh(mesh ? MeshConfig.DEFAULT : null));
            Fleet fleet = new Fleet(cluster).start(Fleet.zoned(6, 2));
            fleet.host(1).crash();
            stop(fleet, fleet.host(2));
            fleet.host(3).crash();
            fleet.settle(10_000);
            cluster.await(fleet.host(0).node().forget("/z1/h3"));
            cluster.runFor(offMillis);
            fleet.host(1).start();
            assertFailedEverywhere(fleet, 0);
        }
    }

    @ParameterizedTest(name = "in a mesh: {0}")
    @ValueSource(booleans = {false, true})
    void aHostThatStartsOutOfReachBringsBackNoneThatWereForgottenLongAgo(boolean mesh) {
        SimulatedCluster cluster = new SimulatedCluster(1)
                .withSettings(node -> node.forgetAfterMillis(100_000).mesh(mesh ? MeshConfig.DEFAULT : null));
        Fleet fleet = new Fleet(cluster).start(Fleet.zoned(6, 2));
        cluster.runFor(5_000);
        fleet.host(1).crash();
        stop(fleet, fleet.host(2));
        cluster.runFor(160_000);
        cluster.links().partition(fleet.host(1)::equals);
        fleet.host(1).start();
        cluster.runFor(15_000);
        cluster.links().heal();
        cluster.runFor(20_000);
        assertFailedEverywhere(fleet, 0);
    }

    @ParameterizedTest(name = "in a mesh: {0}")
    @ValueSource(booleans = {false, true})
    void hostsOfAZoneThatDiedStillCountInItAfterTheSurvivorsRestart(boolean mesh) {
        Fleet fleet = star(mesh, 4);
        List<SimulatedHost> survivors = fleet.in("/z0");
        fleet.in("/z1").forEach(SimulatedHost::crash);
        fleet.cluster.runFor(10_000);
        survivors.forEach(SimulatedHost::crash);
        survivors.forEach(SimulatedHost::start);
        fleet.cluster.runFor(10_000);
        SimulatedHost newcomer = fleet.start("/z1/new");
        fleet.cluster.runFor(10_000);
        for (SimulatedHost asker : List.of(survivors.get(0), newcomer)) {
            assertThat(fleet.query(asker, Fleet.TOTALS_SQL, "/z1").failed()).isEqualTo(2);
            assertThat(fleet.cluster
                            .await(asker.node().get("totals", "/z1"))
                            .answer()
                            .failed())
                    .isEqualTo(2);
        }
        assertThat(fleet.query(survivors.get(0), Fleet.TOTALS_SQL, "/z0").failed())
                .isZero();
    }

    @Test
    void aZoneThatEmptiedAndHasANewHostStillKnowsWhoLeftIt() {
        Fleet fleet = Fleet.of(List.of("/a/seed", "/a/off", "/b/leaver"));
        fleet.cluster.runFor(5_000);
        fleet.host(1).crash();
        stop(fleet, fleet.host(2));
        SimulatedHost newcomer =
                fleet.cluster.add("/b/new").set("v", 0).joinThrough(List.of()).start();
        fleet.cluster.runFor(2_000);
        newcomer.joinThrough(List.of(fleet.host(0).address()));
        fleet.cluster.runFor(10_000);
        fleet.host(1).start();
        assertFailedEverywhere(fleet, 0);
    }

    @ParameterizedTest(name = "in a mesh: {0}")
    @ValueSource(booleans = {false, true})
    void whileCertificatesAreTurnedOnEachHalfCountsTheOtherAsFailed(boolean mesh) {
        Fleet fleet = star(mesh, 6);
        List<SimulatedHost> hosts = fleet.cluster.hosts();
        hosts.subList(1, hosts.size())
                .forEach(host -> host.joinThrough(
                        hosts.stream().map(SimulatedHost::address).toList()));
        fleet.cluster.runFor(3_000);
        Identity authority = Identity.newAuthority();
        for (SimulatedHost host : hosts) {
            stop(fleet, host);
            host.identity(authority.issue(host.name(), host.index() == 0 ? Role.ADMIN : Role.HOST))
                    .start();
            fleet.cluster.runFor(8_000);
            for (SimulatedHost asker : hosts) {
                Answer answer = fleet.totals(asker);
                int half = asker.index() <= host.index() ? host.index() + 1 : hosts.size() - host.index() - 1;
                assertThat(List.of(answer.hosts(), answer.failed()))
                        .as("at %s, once %s has its certificate", asker, host)
                        .containsExactly((long) half, (long) hosts.size() - half);
            }
        }
    }

    @Test
    void theDepartureOfOneRunDoesNotHideTheCrashOfTheNext() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        fleet.in("/z1").forEach(host -> stop(fleet, host));
        fleet.host(1).start();
        fleet.settle(10_000);
        fleet.host(1).crash();
        fleet.settle(10_000);
        fleet.host(5).start();
        assertFailedEverywhere(fleet, 1);
    }

    private static Fleet star(boolean mesh, int hosts) {
        return new Fleet(new SimulatedCluster(1).withSettings(node -> node.mesh(mesh ? MeshConfig.DEFAULT : null)))
                .start(Fleet.zoned(hosts, 2));
    }

    private static void stop(Fleet fleet, SimulatedHost host) {
        host.leave();
        assertThat(fleet.cluster.runUntil(() -> !host.isRunning(), 2_000)).isTrue();
    }

    private static List<String> named(String prefix, int hosts) {
        return IntStream.range(0, hosts).mapToObj(i -> prefix + i).toList();
    }

    private static List<String> left(Fleet fleet, SimulatedHost asker) {
        return fleet.cluster.await(asker.node().members("/")).left().stream()
                .map(Member::name)
                .toList();
    }

    private static void assertFailedEverywhere(Fleet fleet, long failed) {
        fleet.settle(FleetChecks.SETTLE_MILLIS);
        fleet.cluster.runFor(8_000);
        for (SimulatedHost host : fleet.cluster.running()) {
            assertThat(fleet.totals(host).failed()).as("at %s", host).isEqualTo(failed);
            assertThat(fleet.query(host, Fleet.TOTALS_SQL, "/").failed()).isEqualTo(failed);
        }
    }
}
