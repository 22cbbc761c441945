package dev.orrery.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.StandingQuery;
import dev.orrery.protocol.overlay.zones.DisseminationTest;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.transport.Address;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Failures that users of other gossip systems have reported, each played out on Orrery. */
class FaultScenariosTest {
    private static final long DAY_MILLIS = 86_400_000;
    private static final int IDLE_BYTES_PER_SECOND = 200;

    private static Fleet forgetful(List<String> names) {
        return new Fleet(new SimulatedCluster(1).withSettings(settings -> settings.forgetAfterMillis(20_000)))
                .start(names);
    }

    @Test
    void whatWasRemovedWhileAPeerWasCutOffStaysGone() {
        Fleet fleet = forgetful(Fleet.zoned(9, 3));
        fleet.host(1).set("flag", true);
        fleet.install(fleet.host(0), "flags", "SELECT count(flag) FROM hosts");
        fleet.install(fleet.host(0), "doomed", "SELECT min(v) FROM hosts");
        fleet.cluster.links().partition(fleet.host(4)::equals);
        fleet.host(1).set("flag", null);
        fleet.cluster.await(fleet.host(0).node().uninstall("doomed"));
        fleet.cluster.runFor(600_000);
        fleet.cluster.links().heal();
        fleet.settle(30_000);
        fleet.cluster.runFor(5_000);
        for (SimulatedHost host : fleet.cluster.hosts()) {
            assertThat(host.peek().queries()).map(StandingQuery::name).containsExactly("flags", "totals");
            assertThat(Fleet.row(fleet.get(host, "flags", "/"))).containsExactly(0L);
        }
    }

    @Test
    void aLargeUpdateThatIsCutShortIsNeverMixedOrUndone() {
        Fleet fleet = Fleet.of(Fleet.flat(4));
        fleet.install(fleet.host(0), "a", "SELECT max(blob) FROM hosts");
        fleet.install(fleet.host(0), "b", "SELECT min(blob) FROM hosts");
        String newest = "";
        for (char letter = 'a'; letter <= 'z'; letter++) {
            fleet.host(0).set("blob", String.valueOf(letter).repeat(50_000));
            fleet.cluster.runFor(letter % 5);
            fleet.cluster.links().block((from, to) -> from == fleet.host(0) && to == fleet.host(3));
            for (int step = 0; step < 10; step++) {
                fleet.cluster.runFor(97);
                Answer both = fleet.query(fleet.host(3), "SELECT a, b FROM children WHERE name = '/h0'", "/");
                assertThat(both.rows().get(0).get(0))
                        .isEqualTo(both.rows().get(0).get(1));
                String seen = Objects.toString(Fleet.row(both).get(0), "");
                assertThat(seen).isGreaterThanOrEqualTo(newest);
                newest = seen;
            }
            fleet.cluster.links().heal();
        }
        fleet.cluster.runFor(5_000);
        assertThat(Fleet.row(fleet.get(fleet.host(3), "a", "/"))).containsExactly("z".repeat(50_000));
    }

    @Test
    void aHostThatJoinsJustAfterADeathDoesNotKeepTheDeadOneAlive() {
        Fleet fleet = forgetful(Fleet.zoned(8, 2));
        fleet.host(3).crash();
        fleet.cluster.runFor(1_000);
        fleet.start("/z1/new");
        fleet.settle(4_000);
        assertThat(fleet.answersDuring(fleet.cluster.running(), () -> fleet.cluster.runFor(120_000)))
                .allMatch(answer -> answer.hosts() == 8);
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 29, 300})
    void aHostPausedPastEveryExpiryBringsNoDeadHostBack(int seconds) {
        Fleet fleet = forgetful(Fleet.zoned(12, 2));
        fleet.host(3).pause();
        fleet.host(5).crash();
        fleet.host(6).leave();
        fleet.cluster.runFor(seconds * 1_000L);
        List<Answer> answers = fleet.answersDuring(fleet.cluster.running(), () -> {
            fleet.host(3).resume();
            fleet.settle(5_000);
            fleet.cluster.runFor(10_000);
        });
        assertThat(answers).allMatch(answer -> answer.hosts() == 9 || answer.hosts() == 10);
    }

    @Test
    void halfTheFleetLeavesUnderChurnWhileOnePeerLags() {
        Fleet fleet = Fleet.of(Fleet.deep(40));
        fleet.cluster.links().latency((from, to) -> to == fleet.host(3) ? 700 : 1);
        for (int i = 20; i < 40; i++) {
            fleet.host(i).leave();
            fleet.change(fleet.host(i - 20));
            fleet.cluster.runFor(30);
        }
        fleet.settle(fleet.cluster.hosts().subList(0, 20), 15_000);
    }

    @Test
    void trafficReturnsToIdleAfterLeavingJoiningAndForgetting() {
        Fleet fleet = Fleet.of(Fleet.zoned(16, 2));
        for (int round = 0; round < 5; round++) {
            fleet.host(5).leave();
            fleet.cluster.runFor(1_500);
            fleet.host(5).start();
            fleet.settle(1_000);
        }
        fleet.host(5).crash();
        fleet.settle(4_000);
        fleet.cluster.await(fleet.host(0).node().forget(fleet.host(5).name()));
        fleet.cluster.runFor(5_000);
        assertThat(fleet.idleBytesPerSecond()).isLessThan(IDLE_BYTES_PER_SECOND);
    }

    @Test
    void anHourOfChurnLeavesEveryTableAndQueueBounded() {
        Fleet fleet = forgetful(Fleet.zoned(6, 2));
        for (int i = 0; i < 600; i++) {
            SimulatedHost visitor = fleet.start("/z" + i % 3 + "/visitor" + i);
            fleet.cluster.runFor(6_000);
            if (i % 2 == 0) {
                visitor.crash();
            } else {
                visitor.leave();
            }
        }
        fleet.cluster.runFor(30_000);
        fleet.settle(0);
        assertThat(fleet.cluster.running())
                .allMatch(host -> host.peek().rowsHeld() <= 5
                        && host.peek().backlog() <= fleet.cluster.hosts().size());
    }

    @Test
    void oldPacketsAfterEveryDiskIsWipedHoldNoLiveHostDead() {
        Fleet fleet = Fleet.of(Fleet.zoned(8, 2));
        List<Runnable> late = new ArrayList<>();
        fleet.cluster.tap((from, to, packet) -> late.add(() -> to.receive(from.address(), packet)));
        fleet.host(2).crash();
        fleet.settle(4_000);
        fleet.cluster.tap((from, to, packet) -> {});
        fleet.cluster.hosts().forEach(host -> host.crash().wipeDisk().start());
        fleet.start(List.of());
        late.forEach(Runnable::run);
        assertThat(fleet.answersDuring(fleet.cluster.hosts(), () -> fleet.cluster.runFor(10_000)))
                .allMatch(answer -> answer.hosts() == 8 && answer.failed() == 0);
    }

    @Test
    void aHostMayComeBackAtANewAddressAndTwoMaySwap() {
        Fleet fleet = Fleet.of(Fleet.zoned(8, 2));
        fleet.change(fleet.host(3).moveTo(fleet.cluster.freshAddress()).start());
        fleet.settle(3_000);
        Address first = fleet.host(4).address();
        fleet.host(4).moveTo(fleet.host(5).address());
        fleet.change(fleet.host(5).moveTo(first).start());
        fleet.change(fleet.host(4).start());
        fleet.settle(8_000);
        assertThat(fleet.query(fleet.host(0), Fleet.TOTALS_SQL, "/").hosts()).isEqualTo(8);
    }

    @Test
    void aSecondHostOfOneNameStandsAsideWithAnErrorUntilTheFirstGoes() {
        Fleet fleet = Fleet.of(Fleet.zoned(8, 2));
        List<SimulatedHost> incumbents = fleet.cluster.running();
        SimulatedHost second = fleet.start(fleet.host(3).name());
        assertThat(fleet.answersDuring(incumbents, () -> fleet.cluster.runFor(30_000)))
                .allMatch(answer -> Fleet.row(answer).equals(Fleet.truth(incumbents)));
        assertThat(second.peek().problem().orElseThrow())
                .contains("the name /z1/h3 is taken by the agent at "
                        + fleet.host(3).address());
        fleet.host(3).crash();
        fleet.settle(5_000);
    }

    @Test
    void twoHostsOfOneNameAreCountedOnceWhenTheirClustersMerge() {
        Fleet fleet = Fleet.of(Fleet.flat(4));
        fleet.cluster.links().partition(host -> host == fleet.host(3));
        fleet.cluster.runFor(10_000);
        SimulatedHost second = fleet.start("/h3");
        fleet.cluster.runFor(5_000);
        fleet.cluster.links().heal();
        fleet.cluster.runFor(10_000);
        assertThat(List.of(fleet.host(3), second))
                .filteredOn(host -> host.peek().joined())
                .hasSize(1);
        fleet.settle(
                fleet.cluster.hosts().stream()
                        .filter(host -> host.peek().joined())
                        .toList(),
                10);
    }

    @Test
    void nothingCrossesWhenADeadHostsAddressPassesToAnotherCluster() {
        Fleet fleet = Fleet.of(Fleet.flat(4));
        SimulatedHost dead = fleet.host(3).crash();
        SimulatedHost foreign = fleet.cluster.add("/foreign").useKey(1).joinThrough(List.of());
        foreign.moveTo(dead.address()).start();
        fleet.settle(fleet.cluster.hosts().subList(0, 3), 4_000);
        fleet.cluster.runFor(30_000);
        assertThat(foreign.peek().queries()).isEmpty();
        assertThat(fleet.cluster.await(foreign.node().members("/")).members()).hasSize(1);
    }

    @Test
    void aHotWriterAndChurnDoNotStarveAQuietHost() {
        Fleet fleet = Fleet.of(Fleet.zoned(16, 2));
        fleet.install(fleet.host(0), "quiet", "SELECT max(q) FROM hosts");
        for (int millis = 0; millis < 6_000; millis++) {
            int at = millis;
            fleet.cluster.at(
                    fleet.cluster.now() + millis, () -> fleet.change(fleet.host(at % 10 == 0 ? at / 10 % 16 : 2)));
        }
        fleet.cluster.runFor(3_000);
        fleet.host(5).set("q", 42);
        fleet.cluster.runFor(400);
        assertThat(fleet.cluster.hosts())
                .allMatch(host -> Fleet.row(fleet.get(host, "quiet", "/")).contains(42L));
    }

    @Test
    void aRepresentativeThatCanSendButNotReceiveCostsItsZoneOnlyItself() {
        Fleet fleet = Fleet.of(Fleet.zoned(18, 3));
        SimulatedHost deaf = fleet.issuerOf("/z1");
        List<SimulatedHost> rest =
                fleet.cluster.hosts().stream().filter(host -> host != deaf).toList();
        fleet.cluster.links().block((from, to) -> to == deaf);
        List<Answer> answers = fleet.answersDuring(rest, () -> DisseminationTest.churn(fleet, 120));
        assertThat(answers).allMatch(answer -> answer.hosts() >= 17);
        fleet.settle(rest, 1_000);
        assertThat(deaf.peek().backlog()).isLessThan(30);
    }

    @Test
    void aBlockedPathBetweenTwoHostsEvictsNeitherAndIsNamed() {
        Fleet fleet = Fleet.of(Fleet.flat(3));
        fleet.cluster.links().block((from, to) -> from == fleet.host(1) && to == fleet.host(2));
        assertThat(fleet.answersDuring(fleet.cluster.hosts(), () -> DisseminationTest.churn(fleet, 60)))
                .allMatch(answer -> answer.hosts() == 3);
        fleet.settle(6_000);
        assertThat(fleet.cluster.hosts().stream().flatMap(host -> host.log().stream()))
                .anyMatch(line -> line.contains("answers other hosts but not this one; check that UDP passes"));
    }

    @Test
    void aHostThatStallsPastTheTimeoutGetsNoHealthyHostDropped() {
        Fleet fleet = Fleet.of(Fleet.zoned(12, 3));
        for (SimulatedHost slow : fleet.cluster.hosts()) {
            List<Answer> answers = fleet.answersDuring(fleet.cluster.hosts(), () -> {
                slow.pause();
                fleet.cluster.runFor(8_000);
                slow.resume();
                fleet.settle(3_000);
                fleet.cluster.runFor(3_000);
            });
            assertThat(answers).allMatch(answer -> answer.hosts() >= 11);
        }
    }

    @Test
    void aPartitionThatOutlastsEveryTimeoutHealsUnaidedEvenWithoutItsSeed() {
        Fleet fleet = forgetful(Fleet.zoned(12, 2));
        fleet.host(0).crash();
        fleet.cluster.links().partition(fleet.cluster.hosts().subList(0, 5)::contains);
        fleet.cluster.runFor(900_000);
        fleet.cluster.links().heal();
        fleet.settle(20_000);
    }

    @ParameterizedTest
    @ValueSource(longs = {-DAY_MILLIS, DAY_MILLIS, 400 * DAY_MILLIS})
    void aRestartWithTheClockFarOffHasNoEffect(long shiftMillis) {
        Fleet fleet = Fleet.of(Fleet.zoned(8, 2));
        fleet.change(fleet.issuerOf("/z1").crash().shiftClock(shiftMillis).start());
        fleet.settle(1_500);
    }

    @Test
    void aWrongKeyGetsOneClearLineAndTheRightOneJoins() {
        Fleet fleet = Fleet.of(Fleet.flat(3));
        SimulatedHost late = fleet.cluster.add("/late").set("v", 9).useKey(1).start();
        fleet.cluster.runFor(60_000);
        assertThat(late.log()).singleElement().asString().contains("has a different cluster key");
        assertThat(late.peek().problem().orElseThrow()).contains("has a different cluster key");
        late.useKey(0).start();
        fleet.settle(100);
    }

    @Test
    void oneHostsBadValueLeavesTheOthersSumStandingWithAWarning() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        for (Object bad : List.of(Double.NaN, Double.POSITIVE_INFINITY, "seven", List.of(1))) {
            fleet.host(5).set("v", bad);
            fleet.cluster.runFor(500);
            Answer answer = fleet.totals(fleet.host(0));
            assertThat(Fleet.row(answer)).containsExactly(6L, 15L, 5L);
            assertThat(answer.warnings()).anyMatch(warning -> warning.contains("/z1/h5"));
        }
    }

    @Test
    void aHostThatMovesToAnotherZoneIsCountedOnce() {
        Fleet fleet = Fleet.of(Fleet.zoned(8, 2));
        SimulatedHost old = fleet.host(3).crash();
        fleet.cluster.add("/z0/h3").set("v", 50).moveTo(old.address()).start();
        fleet.settle(4_000);
    }

    @Test
    void aFullDiskStopsWritesButNotGossip() {
        Fleet fleet = Fleet.of(Fleet.flat(4));
        fleet.host(2).failWrites("no space left on device");
        assertThatThrownBy(() -> fleet.install(fleet.host(2), "low", "SELECT min(v) FROM hosts"))
                .hasMessageContaining("could not store it (no space left on device)");
        fleet.change(fleet.host(2));
        fleet.settle(200);
        fleet.host(2).failWrites(null);
        fleet.install(fleet.host(2), "low", "SELECT min(v) FROM hosts");
        assertThat(fleet.host(2).crash().start().peek().queries()).hasSize(2);
    }

    @Test
    void twoClustersMergeOnceASeedOfOneResolvesToTheOther() {
        Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
        SimulatedHost founder = fleet.cluster
                .add("/z0/founder")
                .set("v", 7)
                .joinThrough(List.of())
                .start();
        for (int i = 0; i < 5; i++) {
            fleet.cluster
                    .add("/z" + i % 3 + "/other" + i)
                    .set("v", i)
                    .joinThrough(List.of(founder.address()))
                    .start();
        }
        fleet.cluster.runFor(10_000);
        fleet.host(8).joinThrough(List.of(founder.address(), fleet.host(1).address()));
        fleet.settle(6_000);
    }
}
