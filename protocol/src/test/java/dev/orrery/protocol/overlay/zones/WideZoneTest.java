package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import org.junit.jupiter.api.Test;

class WideZoneTest {
    @Test
    void aWideZoneSplitsItselfAndMergesBackWithNoWrongAnswer() {
        Fleet fleet = Fleet.of(Fleet.flat(60));
        List<SimulatedHost> stayers = List.copyOf(fleet.cluster.hosts().subList(0, 20));
        for (int i = 60; i < 130; i++) {
            SimulatedHost joiner = fleet.start("/h" + i);
            expectOnlyBeforeAndAfter(fleet, stayers, i, () -> fleet.settle(2_000));
            assertThat(fleet.query(joiner, Fleet.TOTALS_SQL, "/").hosts()).isEqualTo(i + 1);
        }
        assertThat(fleet.cluster.hosts()).allMatch(host -> host.peek().rowsHeld() < 40);
        assertThat(fleet.query(fleet.host(7), "SELECT name FROM children", "/").rows())
                .hasSize(130);
        assertThat(fleet.cluster.await(fleet.host(7).node().members("/")).members())
                .hasSize(130);
        for (int i = 129; i >= 20; i--) {
            fleet.host(i).leave();
            List<SimulatedHost> rest = fleet.cluster.hosts().subList(0, i);
            expectOnlyBeforeAndAfter(fleet, stayers, i, () -> fleet.settle(rest, 2_000));
        }
        assertThat(fleet.totals(fleet.host(0)).failed()).isZero();
        assertThat(fleet.idleBytesPerSecond()).isLessThan(180);
    }

    @Test
    void fourHundredHostsThatStartAtOnceInOneZoneHoldFewRowsEach() {
        Fleet fleet = Fleet.of(Fleet.flat(400));
        assertThat(fleet.cluster.hosts()).allMatch(host -> host.peek().rowsHeld() < 100);
        fleet.change(fleet.host(300));
        fleet.settle(50);
        fleet.host(301).crash();
        fleet.settle(3_700);
    }

    @Test
    void hostsThatRestartAloneDoNotAnswerForTheirWholeRanges() {
        Fleet fleet = Fleet.of(Fleet.flat(70));
        SimulatedHost asker = fleet.host(0);
        fleet.cluster.links().block((from, to) -> from != asker && to != asker);
        fleet.cluster
                .hosts()
                .subList(1, 70)
                .forEach(host -> host.crash().wipeDisk().joinThrough(List.of()).start());

        Answer answer = fleet.query(asker, "SELECT name FROM hosts", "/");

        assertThat(answer.hosts()).isLessThan(70);
        assertThat(answer.missing()).contains("/*");
    }

    @Test
    void hostsThatRestartAloneDoNotAnswerForAZoneWithinTheirs() {
        Fleet fleet = Fleet.of(List.of("/asker", "/eu/ams/a", "/eu/ams/b", "/eu/lon/c", "/eu/lon/d"));
        SimulatedHost asker = fleet.host(0);
        fleet.cluster.links().block((from, to) -> from != asker && to != asker);
        fleet.cluster
                .hosts()
                .subList(1, 5)
                .forEach(host -> host.crash().wipeDisk().joinThrough(List.of()).start());

        assertThat(fleet.query(asker, "SELECT name FROM hosts", "/eu/ams").missing())
                .containsExactly("/eu/ams/*");
    }

    private static void expectOnlyBeforeAndAfter(Fleet fleet, List<SimulatedHost> watched, int fewer, Runnable change) {
        List<Answer> answers = fleet.answersDuring(watched, () -> {
            change.run();
            fleet.cluster.runFor(600);
        });
        assertThat(answers)
                .allMatch(answer -> answer.hosts() - fewer == 0 || answer.hosts() - fewer == 1)
                .allMatch(answer -> answer.missing().isEmpty() && answer.failed() == 0);
    }
}
