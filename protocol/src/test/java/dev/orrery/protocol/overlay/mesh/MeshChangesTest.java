package dev.orrery.protocol.overlay.mesh;

import static dev.orrery.protocol.overlay.zones.TableCorruptor.field;
import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.MeshConfig;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a mesh does as hosts and links come and go. */
class MeshChangesTest {
    @ParameterizedTest
    @EnumSource
    void whenTheLeaderDiesOrAGroupIsCutOffFromItEachPartElectsItsBestLiveHost(MeshConfig.Algorithm election) {
        long limit = 5_000;
        MeshFleet mesh = new MeshFleet(MeshConfig.DEFAULT.withElection(election))
                .wire(Topologies.line(16))
                .start();
        mesh.settle(limit);
        mesh.host(0).crash();
        mesh.settle(limit);

        mesh.cluster.links().partition(mesh.hosts(9, 16)::contains);
        mesh.settle(mesh.hosts(1, 9), limit);
        mesh.settle(mesh.hosts(9, 16), limit);
        assertThat(mesh.fleet.totals(mesh.host(3)).failed()).isEqualTo(8);
        assertThat(mesh.fleet.totals(mesh.host(12)).failed()).isEqualTo(9);

        mesh.cluster.runFor(60_000);
        mesh.cluster.links().heal();
        mesh.settle(limit);
        assertThat(mesh.cluster.running())
                .allMatch(host -> mesh.fleet.totals(host).failed() == 1);
    }

    @Test
    void theHighestPriorityLeadsAndTiesGoToTheSmallestName() {
        MeshFleet mesh = new MeshFleet(MeshConfig.DEFAULT).wire(Topologies.ring(8));
        mesh.configure(mesh.host(3), MeshConfig.DEFAULT.withPriority(5));
        mesh.configure(mesh.host(6), MeshConfig.DEFAULT.withPriority(5));
        mesh.start();
        assertThat(mesh.host(0).peek().mesh().leader()).contains("/h003");
        mesh.host(3).crash();
        mesh.settle(5_000);
        assertThat(mesh.host(0).peek().mesh().leader()).contains("/h006");
    }

    @Test
    void whileLinksMoveEveryAnswerCoversEachHostOnce() {
        MeshFleet mesh = MeshFleet.of(Topologies.ring(14));
        mesh.cluster.links().loss(0.1).jitter(30).duplication(0.05);
        SplittableRandom random = new SplittableRandom(4);
        List<Answer> answers = mesh.fleet.answersDuring(mesh.cluster.hosts(), () -> {
            for (int step = 0; step < 60; step++) {
                int from = random.nextInt(14);
                SimulatedHost to = mesh.host((from + random.nextInt(2, 13)) % 14);
                if (mesh.neighbors(to).contains(mesh.host(from))) {
                    mesh.unlink(mesh.host(from), to);
                } else {
                    mesh.link(mesh.host(from), to);
                }
                mesh.fleet.change(to);
                mesh.cluster.runFor(random.nextInt(1_000));
            }
        });
        assertThat(answers).hasSizeGreaterThan(300).allSatisfy(answer -> {
            assertThat(Fleet.row(answer).get(0)).isEqualTo(14L);
            assertThat(answer.failed()).isZero();
        });
        mesh.settle(10_000);
    }

    @Test
    void untilANewTreeIsCompleteTheLastWholeAnswerIsHeldAndAges() {
        MeshFleet mesh = MeshFleet.of(Topologies.ring(8));
        List<Object> before = Fleet.truth(mesh.cluster.hosts());
        mesh.host(4).pause();
        mesh.unlink(mesh.host(0), mesh.host(1));
        mesh.cluster.runFor(100);
        mesh.fleet.change(mesh.host(7));
        mesh.cluster.runFor(1_400);
        Answer held = mesh.fleet.totals(mesh.host(0));
        assertThat(Fleet.row(held)).isEqualTo(before);
        assertThat(held.ageMillis()).isBetween(1_400L, 2_200L);
        mesh.host(4).resume();
        mesh.settle(2_000);
        assertThat(mesh.fleet.totals(mesh.host(0)).ageMillis()).isLessThan(700);
    }

    @Test
    void aQuestionThatMeetsADeadHostIsAskedAgainAroundIt() {
        MeshFleet mesh = MeshFleet.of(Topologies.ring(8));
        mesh.host(1).crash();
        Answer answer = mesh.fleet.query(mesh.host(6), Fleet.TOTALS_SQL, "/");
        assertThat(Fleet.row(answer)).isEqualTo(Fleet.truth(mesh.cluster.running()));
        assertThat(answer.missing()).isEmpty();
        assertThat(answer.failed()).isEqualTo(1);
    }

    @Test
    @SuppressWarnings("FutureReturnValueIgnored") // Its host crashes first.
    void aRestartedHostDoesNotTakeAReplyThatWasMeantForItsLastRun() {
        for (long downMillis = 0; downMillis < 2_000; downMillis += 100) {
            MeshFleet mesh = MeshFleet.of(Topologies.line(3));
            SimulatedHost asker = mesh.host(2).start();
            mesh.settle(5_000);
            asker.node().query(Query.compile(Fleet.TOTALS_SQL, Limits.ONE_OFF), "/");
            mesh.cluster.runFor(1);
            asker.crash();
            mesh.cluster.runFor(downMillis);
            mesh.fleet.change(mesh.host(0));
            mesh.cluster.runUntil(asker.start().peek()::joined, 5_000);

            mesh.host(0).pause();
            mesh.cluster.at(mesh.cluster.now() + 1_500, mesh.host(0)::resume);
            assertThat(Fleet.row(mesh.fleet.query(asker, Fleet.TOTALS_SQL, "/")))
                    .as("after %d ms down", downMillis)
                    .isEqualTo(Fleet.truth(mesh.cluster.hosts()));
        }
    }

    @Test
    void aLinkThatWorksOneWayIsNotUsedAndDoesNotFlap() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(4));
        mesh.cluster.links().block((from, to) -> from == mesh.host(2) && to == mesh.host(1));
        mesh.settle(mesh.hosts(0, 2), 5_000);
        mesh.settle(mesh.hosts(2, 4), 5_000);
        assertThat(mesh.fleet.answersDuring(mesh.cluster.hosts(), () -> mesh.cluster.runFor(30_000)))
                .hasSize(4)
                .allMatch(answer -> answer.hosts() == 2 && answer.failed() == 2);
        assertThat(mesh.host(2).peek().mesh().neighbors().get(0).isUp()).isFalse();
    }

    @Test
    void heavyLossDropsNoLink() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(10));
        mesh.cluster.links().loss(0.2).jitter(50);
        assertThat(mesh.fleet.answersDuring(mesh.cluster.hosts(), () -> mesh.cluster.runFor(120_000)))
                .hasSize(10);
    }

    @Test
    void aHostThatLeavesIsNeverCountedAsFailed() {
        MeshFleet mesh = MeshFleet.of(Topologies.ring(6));
        List<SimulatedHost> rest = List.of(mesh.host(1), mesh.host(2), mesh.host(4), mesh.host(5));
        mesh.link(mesh.host(2), mesh.host(4));
        assertThat(mesh.fleet.answersDuring(rest, () -> {
                    mesh.host(3).leave();
                    mesh.cluster.runFor(500);
                    assertThat(mesh.fleet.totals(mesh.host(1)).hosts()).isEqualTo(5);
                    mesh.host(0).leave();
                    mesh.settle(rest, 500);
                }))
                .allMatch(answer -> answer.failed() == 0);
    }

    @ParameterizedTest
    @EnumSource
    void aLeaderThatLeavesIsReplacedAtOnceAndLeadsAgainWhenItReturns(MeshConfig.Algorithm election) {
        MeshFleet mesh = new MeshFleet(MeshConfig.DEFAULT.withElection(election))
                .wire(Topologies.grid(4, 4))
                .start();
        mesh.settle(10_000);
        mesh.cluster.runFor(5_000);
        mesh.host(0).leave();
        assertThat(mesh.fleet.answersDuring(mesh.hosts(1, 16), () -> mesh.settle(mesh.hosts(1, 16), 100)))
                .allMatch(answer -> answer.failed() == 0);

        mesh.cluster.runFor(1_000);
        mesh.host(0).start();
        mesh.settle(1_000);
    }

    @ParameterizedTest
    @EnumSource
    void afterABurstOfDelayMeasuredLinksSoonFallIdle(MeshConfig.Algorithm election) {
        MeshFleet mesh = new MeshFleet(
                        MeshConfig.DEFAULT.withElection(election).withLinkLength(MeshConfig.LinkLength.RTT))
                .wire(Topologies.grid(4, 3))
                .start();
        mesh.cluster.links().jitter(300);
        mesh.host(5).pause();
        mesh.cluster.runFor(2_000);
        mesh.host(5).resume();
        mesh.cluster.runFor(5_000);
        mesh.cluster.links().jitter(0);
        mesh.host(0).crash();
        mesh.settle(6_000);
        mesh.cluster.runFor(10_000);
        assertThat(mesh.busiestLinkBytesPerSecond(10_000)).isLessThan(400);
    }

    @Test
    void whenALinkBecomesDearTheDistancesBeyondItDoNotCreepUpByTheCheapest() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(3));
        mesh.host(2).node().mesh().name(Map.of(mesh.host(1).address(), Mesh.MIN_COST));
        mesh.cluster.runFor(1_000);
        mesh.host(1).node().mesh().name(Map.of(mesh.host(0).address(), Mesh.MAX_COST));
        mesh.cluster.runFor(1_000);
        assertThat(mesh.busiestLinkBytesPerSecond(10_000)).isLessThan(300);
    }

    @Test
    void feedbackComesToRestAsSoonAfterTheFifthLostLeaderAsAfterTheFirst() {
        MeshFleet mesh = new MeshFleet(MeshConfig.DEFAULT.withElection(MeshConfig.Algorithm.FEEDBACK))
                .wire(Topologies.line(16))
                .start();
        for (int lost = 0; lost < 5; lost++) {
            mesh.unlink(mesh.host(lost), mesh.host(lost + 1));
            mesh.settle(mesh.hosts(lost + 1, 16), 2_000);
        }
        mesh.cluster.runFor(4_000);
        assertThat(mesh.busiestLinkBytesPerSecond(10_000)).isLessThan(300);
    }

    @Test
    void aDepartureThatOneSideSawDoesNotHideTheFailureOfTheNextRunOnTheOther() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(2));
        SimulatedHost witness = mesh.host(0);
        SimulatedHost other = mesh.host(1);
        SimulatedHost mover = mesh.add("/mover");
        mover.failWrites("the disk is full");
        mesh.cluster.links().partition(other::equals);
        mesh.link(mover, witness);
        mover.start();
        mesh.settle(List.of(witness, mover), 10_000);
        mover.leave();
        assertThat(mesh.cluster.runUntil(() -> !mover.isRunning(), 2_000)).isTrue();
        mesh.settle(List.of(witness), 5_000);
        assertThat(mesh.cluster.await(witness.node().members("/")).left()).hasSize(1);

        mesh.cluster.links().heal().partition(witness::equals);
        mesh.unlink(mover, witness);
        mesh.link(mover, other);
        mover.start();
        mesh.settle(List.of(other, mover), 10_000);
        mover.crash();
        mesh.cluster.links().heal();
        mesh.settle(10_000);
        for (SimulatedHost host : List.of(witness, other)) {
            assertThat(mesh.fleet.totals(host).failed()).isEqualTo(1);
            assertThat(mesh.cluster.await(host.node().members("/")).left()).isEmpty();
        }
    }

    @Test
    void theOverlaySignalsThatItHasJoinedAndThatItHasLeft() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(2));
        SimulatedHost newcomer = mesh.add("/newcomer");
        mesh.link(newcomer, mesh.host(1));
        Overlay overlay = (Overlay) field(newcomer.start().peek(), "overlay");
        List<Boolean> joined = new ArrayList<>();
        overlay.changes().listen(() -> joined.add(overlay.joined()));
        assertThat(mesh.cluster.runUntil(overlay::joined, 5_000)).isTrue();
        assertThat(joined).startsWith(false).endsWith(true);
        newcomer.leave();
        assertThat(mesh.cluster.runUntil(() -> !overlay.joined(), 2_000)).isTrue();
        assertThat(joined).endsWith(false);
    }

    @Test
    void aFailedHostIsForgottenInTime() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(3));
        mesh.host(2).crash();
        mesh.settle(5_000);
        assertThat(mesh.fleet.totals(mesh.host(1)).failed()).isEqualTo(1);
        mesh.cluster.running().forEach(host -> host.shiftClock(NodeConfig.DEFAULT_FORGET_AFTER_MILLIS));
        mesh.cluster.runFor(5_000);
        assertThat(mesh.fleet.totals(mesh.host(1)).failed()).isZero();
    }

    @Test
    void afterEveryHostRestartsThoseThatStayAwayAreStillCounted() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(5));
        mesh.cluster.hosts().forEach(SimulatedHost::crash);
        mesh.hosts(1, 4).forEach(SimulatedHost::start);
        mesh.settle(5_000);
        assertThat(mesh.fleet.totals(mesh.host(3)).failed()).isEqualTo(2);
        assertThat(mesh.fleet.query(mesh.host(3), Fleet.TOTALS_SQL, "/").failed())
                .isEqualTo(2);
        mesh.host(0).start();
        mesh.settle(5_000);
        assertThat(mesh.fleet.totals(mesh.host(3)).failed()).isEqualTo(1);
        mesh.cluster.await(mesh.host(2).node().forget("/*"));
        mesh.cluster.runFor(50);
        assertThat(mesh.fleet.totals(mesh.host(3)).failed()).isZero();
    }

    @Test
    void newcomersThatHaveReachedOnlyEachOtherDoNotPassForTheMesh() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(3));
        SimulatedHost uplink = mesh.add("/uplink");
        SimulatedHost behind = mesh.add("/behind");
        mesh.link(uplink, mesh.host(2));
        mesh.link(behind, uplink);
        mesh.cluster.links().partition(mesh.hosts(0, 3)::contains);
        uplink.start();
        behind.start();
        mesh.cluster.runFor(20_000);
        assertThat(uplink.peek().problem().orElseThrow()).contains(mesh.host(2).address() + ": no agent has answered");
        assertThat(behind.peek().problem().orElseThrow()).contains("has reached none of the neighbours that it names");

        mesh.cluster.links().heal();
        mesh.settle(2_000);
    }

    @Test
    void aNewcomerWhoseNeighbourIsDeadJoinsThroughAHostThatNamesIt() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(3));
        SimulatedHost newcomer = mesh.add("/newcomer");
        mesh.link(newcomer, mesh.add("/dead"));
        mesh.link(mesh.host(2), newcomer);
        newcomer.start();
        mesh.settle(2_000);
    }

    @Test
    void newHostsThatNameEachOtherFormAMeshThoughOneNamesOnlyADeadHost() {
        MeshFleet mesh = new MeshFleet(MeshConfig.DEFAULT).wire(Topologies.line(4));
        mesh.link(mesh.host(2), mesh.host(3));
        mesh.hosts(1, 4).forEach(SimulatedHost::start);
        mesh.cluster.runFor(1_000);
        assertThat(mesh.fleet.query(mesh.host(1), Fleet.TOTALS_SQL, "/").hosts())
                .isEqualTo(3);
    }

    @Test
    void aMeshThatWasShutDownFormsAgainWithoutTheHostThatAllJoinedThrough() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(4));
        mesh.cluster.hosts().forEach(SimulatedHost::leave);
        mesh.cluster.runFor(2_000);
        mesh.hosts(1, 4).forEach(SimulatedHost::start);
        mesh.settle(2_000);
    }

    @Test
    void aHostThatWasPausedAccusesNobody() {
        MeshFleet mesh = MeshFleet.of(Topologies.ring(6));
        mesh.host(3).pause();
        mesh.cluster.runFor(20_000);
        mesh.host(3).resume();
        assertThat(mesh.fleet.answersDuring(List.of(mesh.host(3)), () -> mesh.settle(4_000)))
                .allMatch(answer -> answer.failed() == 0);
    }

    @Test
    void aNewcomerStandsAsideWhileItsNameIsTaken() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(4));
        List<SimulatedHost> founders = List.copyOf(mesh.cluster.hosts());
        SimulatedHost namesake = mesh.add("/h003");
        mesh.link(namesake, mesh.host(0));
        namesake.start();
        assertThat(mesh.fleet.answersDuring(founders, () -> mesh.cluster.runFor(20_000)))
                .allMatch(answer -> Fleet.row(answer).equals(Fleet.truth(founders)));
        assertThat(namesake.peek().problem().orElseThrow())
                .contains("the name /h003 is taken by the agent at "
                        + mesh.host(3).address());
        mesh.host(3).crash();
        mesh.settle(15_000);
    }

    @Test
    void agentsWhoseModeOrElectionDifferSaySo() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(2));
        SimulatedHost wave = mesh.add("/wave");
        mesh.configure(wave, MeshConfig.DEFAULT.withElection(MeshConfig.Algorithm.WAVE))
                .link(wave, mesh.host(0));
        wave.start();
        SimulatedHost zones = mesh.add("/zones");
        mesh.link(zones, mesh.host(1));
        mesh.cluster.withSettings(UnaryOperator.identity());
        zones.start();
        mesh.cluster.runFor(2_000);
        assertThat(wave.peek().problem().orElseThrow()).contains("runs another election", "--election");
        assertThat(zones.peek().problem().orElseThrow()).contains("is in a mesh", "--mesh");
        assertThat(mesh.host(0).log()).anyMatch(line -> line.contains(wave.address() + " runs another election"));
        assertThat(mesh.host(1).log()).anyMatch(line -> line.contains(zones.address() + " is in a cluster of zones"));
        mesh.settle(mesh.hosts(0, 2), 0);
    }

    @Test
    void aLinkLastsWhileEitherEndNamesIt() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(2));
        mesh.link(mesh.host(0), mesh.host(1));
        mesh.cluster.runFor(100);
        mesh.host(1).joinThrough(List.of());
        mesh.cluster.runFor(5_000);
        mesh.settle(0);
        mesh.host(0).joinThrough(List.of());
        mesh.settle(mesh.hosts(0, 1), 100);
        mesh.cluster.runFor(3_000);
        assertThat(mesh.busiestLinkBytesPerSecond(5_000)).isZero();
    }
}
