package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.Member;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class LivenessTest {
    private static final String LAYOUTS = "dev.orrery.protocol.overlay.zones.DisseminationTest#layouts";

    @Test
    void aHostThatRestartsAloneCountsTheOthersOfEachOfItsZonesAsFailed() {
        Fleet fleet = Fleet.of(Fleet.zoned(9, 3));
        SimulatedHost alone = fleet.host(0);
        fleet.cluster.links().partition(alone::equals);
        alone.start();
        fleet.cluster.runFor(2_000);
        assertThat(fleet.get(alone, "totals", "/z0").failed()).isEqualTo(2);
        assertThat(fleet.totals(alone).failed()).isEqualTo(8);
        fleet.cluster.links().heal();
        fleet.settle(10_000);
        assertThat(fleet.totals(alone).failed()).isZero();
    }

    @ParameterizedTest
    @MethodSource(LAYOUTS)
    void aSilentHostLeavesEveryAnswerInAboutThreeAndAHalfSeconds(List<String> names) {
        Fleet fleet = Fleet.of(names);
        for (int i = 1; i <= 12; i++) {
            fleet.host(i).crash();
            assertThat(fleet.settle(3_700)).isGreaterThan(2_000);
            assertThat(fleet.totals(fleet.host(0)).failed()).isEqualTo(i);
            fleet.cluster.runFor(1_234);
        }
    }

    @Test
    void anotherRepresentativeTakesOverFromADeadIssuer() {
        Fleet fleet = Fleet.of(Fleet.zoned(24, 3));
        for (int i = 0; i < 6; i++) {
            fleet.issuerOf("/z1").crash();
            List<Answer> answers = fleet.answersDuring(fleet.cluster.running(), () -> fleet.settle(3_700));
            assertThat(answers)
                    .allMatch(
                            answer -> answer.hosts() >= fleet.cluster.running().size());
        }
    }

    @ParameterizedTest
    @MethodSource(LAYOUTS)
    void aTwoSecondPauseEvictsNobody(List<String> names) {
        Fleet fleet = Fleet.of(names);
        fleet.cluster.links().loss(0.1);
        List<Answer> answers = fleet.answersDuring(fleet.cluster.hosts(), () -> {
            for (SimulatedHost host : fleet.cluster.hosts()) {
                host.pause();
                fleet.cluster.runFor(2_000);
                host.resume();
                fleet.cluster.runFor(777);
            }
        });
        assertThat(answers).allMatch(answer -> answer.hosts() == names.size());
    }

    @ParameterizedTest
    @MethodSource(LAYOUTS)
    void tenMinutesOfFifteenPercentLossEvictNobody(List<String> names) {
        Fleet fleet = Fleet.of(names);
        fleet.cluster.links().loss(0.15);
        assertThat(fleet.answersDuring(fleet.cluster.hosts(), () -> fleet.cluster.runFor(600_000)))
                .allMatch(answer -> answer.hosts() == names.size());
    }

    @Test
    void aZoneThatDiesWholeGoesAndItsHostsStayFailedUntilEachReturns() {
        Fleet fleet = Fleet.of(Fleet.zoned(32, 4));
        List<SimulatedHost> zone = fleet.in("/z2");
        zone.forEach(SimulatedHost::crash);
        fleet.settle(5_200);
        assertThat(fleet.cluster.await(fleet.host(0).node().members("/")).members())
                .contains(new Member("/z2", "", Member.Status.FAILED, 8));
        for (int returned = 1; returned <= 8; returned++) {
            zone.get(returned - 1).start();
            fleet.settle(3_000);
            fleet.cluster.runFor(500);
            assertThat(fleet.totals(fleet.host(0)).failed()).isEqualTo(8 - returned);
        }
    }

    @Test
    void hostsThatDieTogetherGoTogether() {
        Fleet fleet = Fleet.of(Fleet.flat(40));
        fleet.cluster.hosts().subList(3, 40).forEach(SimulatedHost::crash);
        fleet.settle(5_500);
        assertThat(fleet.totals(fleet.host(1)).failed()).isEqualTo(37);
    }

    @ParameterizedTest
    @MethodSource(LAYOUTS)
    void aHostThatLeavesGoesAtOnceAndIsNotFailed(List<String> names) {
        Fleet fleet = Fleet.of(names);
        for (int i = names.size() - 1; i > 0; i--) {
            fleet.host(i).leave();
            fleet.settle(fleet.cluster.hosts().subList(0, i), 400);
            fleet.cluster.runFor(500);
        }
        assertThat(fleet.totals(fleet.host(0)).failed()).isZero();
    }

    @Test
    void aFailedHostIsListedUntilItIsForgotten() {
        Fleet fleet = Fleet.of(Fleet.zoned(12, 3));
        SimulatedHost dead = fleet.host(4).crash();
        fleet.settle(4_000);
        Node asker = fleet.host(0).node();
        assertThat(fleet.cluster.await(asker.members("/")).members())
                .hasSize(12)
                .filteredOn(member -> member.status() == Member.Status.FAILED)
                .containsExactly(new Member(dead.name(), dead.address().toString(), Member.Status.FAILED, 1));
        assertThatThrownBy(() -> fleet.cluster.await(
                        fleet.host(0).node().forget(fleet.host(1).name())))
                .hasMessageContaining("no failed host is named /z1/h1");
        fleet.cluster.await(fleet.host(0).node().forget(dead.name()));
        fleet.cluster.runFor(100);
        assertThat(fleet.cluster.running()).allMatch(host -> fleet.totals(host).failed() == 0);
        dead.start();
        fleet.settle(1_000);
    }

    @Test
    void forgettingPartOfAZoneThatFailedWholeSaysWhichZoneToForget() {
        Fleet fleet = Fleet.of(List.of("/eu/a", "/eu/b", "/us/east/db1", "/us/west/db2"));
        fleet.in("/us").forEach(SimulatedHost::crash);
        fleet.settle(6_000);
        for (String part : List.of("/us/east", "/us/east/db1")) {
            assertThatThrownBy(() -> fleet.cluster.await(fleet.host(0).node().forget(part)))
                    .hasMessageContaining("forget /us to drop them all");
        }
        fleet.cluster.await(fleet.host(0).node().forget("/us"));
        assertThat(fleet.totals(fleet.host(0)).failed()).isZero();
    }

    @Test
    void anEmptyNameForgetsNobody() {
        Fleet fleet = Fleet.of(Fleet.flat(3));
        fleet.host(2).crash();
        fleet.settle(4_000);
        assertThatThrownBy(() -> fleet.cluster.await(fleet.host(0).node().forget("")))
                .hasMessageContaining("name the failed host or zone");
        assertThat(fleet.totals(fleet.host(0)).failed()).isEqualTo(1);
    }

    @Test
    void forgettingIsNotAcknowledgedWhileAZoneWithFailedHostsDoesNotReply() {
        Fleet fleet = Fleet.of(Fleet.zoned(8, 2));
        fleet.host(6).crash();
        fleet.host(7).crash();
        fleet.settle(4_000);
        fleet.in("/z1").forEach(SimulatedHost::crash);
        assertThatThrownBy(() -> fleet.cluster.await(fleet.host(0).node().forget("/")))
                .hasMessageContaining("no reply from /z1;");
    }

    @Test
    void aFailedHostIsForgottenInTime() {
        Fleet fleet = new Fleet(new SimulatedCluster(1).withSettings(settings -> settings.forgetAfterMillis(20_000)));
        fleet.start(Fleet.zoned(12, 3)).host(4).crash();
        fleet.cluster.runFor(20_000);
        assertThat(fleet.cluster.running()).allMatch(host -> fleet.totals(host).failed() == 1);
        fleet.cluster.runFor(5_000);
        assertThat(fleet.cluster.running()).allMatch(host -> fleet.totals(host).failed() == 0);
    }

    @ParameterizedTest
    @MethodSource(LAYOUTS)
    void eachSideOfAPartitionCountsTheOtherAsFailedUntilItHeals(List<String> names) {
        Fleet fleet = Fleet.of(names);
        List<SimulatedHost> few = fleet.cluster.hosts().subList(0, 11);
        List<SimulatedHost> many = fleet.cluster.hosts().subList(11, names.size());
        fleet.cluster.links().partition(few::contains);
        fleet.settle(few, 20_000);
        fleet.settle(many, 20_000);
        fleet.cluster.runFor(5_000);
        assertThat(few).allMatch(host -> fleet.totals(host).failed() == many.size());
        assertThat(many).allMatch(host -> fleet.totals(host).failed() == few.size());
        fleet.cluster.links().heal();
        fleet.settle(10_000);
        fleet.cluster.runFor(3_000);
        assertThat(fleet.cluster.hosts()).allMatch(host -> fleet.totals(host).failed() == 0);
    }

    @ParameterizedTest
    @MethodSource(LAYOUTS)
    void aHostThatWasCutOffReturnsWithoutDisturbingTheOthers(List<String> names) {
        Fleet fleet = Fleet.of(names);
        for (SimulatedHost lone : fleet.cluster.hosts().subList(0, 12)) {
            List<SimulatedHost> rest =
                    fleet.cluster.hosts().stream().filter(host -> host != lone).toList();
            List<Answer> answers = fleet.answersDuring(rest, () -> {
                fleet.cluster.links().partition(lone::equals);
                fleet.cluster.runFor(20_000);
                fleet.cluster.links().heal();
                fleet.settle(8_000);
                fleet.cluster.runFor(8_000);
            });
            assertThat(answers).allMatch(answer -> answer.hosts() >= rest.size());
        }
    }

    @Test
    void hostsAcrossAnOceanAreNotSuspected() {
        Fleet fleet = new Fleet(new SimulatedCluster(5));
        fleet.cluster
                .links()
                .latency((from, to) -> from.name().charAt(2) == to.name().charAt(2) ? 1 : 160);
        fleet.start(Fleet.zoned(32, 4));
        fleet.cluster.runFor(60_000);
        assertThat(fleet.idleBytesPerSecond()).isLessThan(200);
        assertThat(fleet.query(fleet.host(9), Fleet.TOTALS_SQL, "/").hosts()).isEqualTo(32);
    }
}
