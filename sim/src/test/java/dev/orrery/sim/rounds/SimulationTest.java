package dev.orrery.sim.rounds;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.orrery.fields.Collecting;
import dev.orrery.fields.Election;
import dev.orrery.fields.NodeId;
import dev.orrery.fields.Program;
import dev.orrery.fields.Round;
import dev.orrery.fields.Route;
import dev.orrery.fields.Sensor;
import dev.orrery.fields.Spreading;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SimulationTest {
    private static final Sensor<Boolean> GATEWAY = new Sensor<>("gateway", false);

    /** What node 1 of a pair measures over many rounds. */
    private static DoubleSummaryStatistics observe(Conditions conditions, Program<Double> program) {
        Simulation<Double> simulation = new Simulation<>(Topologies.line(2), program, conditions, 1).run(20);
        return DoubleStream.generate(() -> simulation.run(1).result(0))
                .limit(5000)
                .summaryStatistics();
    }

    @Test
    void theManualsExampleCountsTheNodesThatEachGatewayServes() {
        Program<Integer> served = round -> {
            Route route = Spreading.routeTo(round, "route", round.sense(GATEWAY));
            int count = Collecting.collect(round, "count", route, 1, Integer::sum);
            return Spreading.broadcast(round, "answer", route, count);
        };

        Topology line = Topologies.line(5);
        Simulation<Integer> simulation = new Simulation<>(line, served)
                .set(line.node("1"), GATEWAY, true)
                .set(line.node("5"), GATEWAY, true);
        assertThat(simulation.run(20).results()).containsExactly(3, 3, 3, 2, 2);
        simulation.crash(line.node("5"));
        assertThat(simulation.run(20).results()).containsExactly(4, 4, 4, 4);
        simulation.join(line.node("5"));
        assertThat(simulation.run(20).results()).containsExactly(3, 3, 3, 2, 2);
    }

    @Test
    void noiseSpreadsLengthsEvenlyAndDiffersAtTheTwoEnds() {
        var lengths = observe(Conditions.PERFECT.withNoise(0.5), Round::longestLink);
        assertThat(lengths.getMin()).isBetween(0.5, 0.51);
        assertThat(lengths.getMax()).isBetween(1.49, 1.5);
        assertThat(lengths.getAverage()).isCloseTo(1, within(0.02));
        assertThat(new Simulation<>(Topologies.line(2), Round::longestLink, Conditions.PERFECT.withNoise(0.5), 1)
                        .run(2)
                        .results())
                .doesNotHaveDuplicates();
    }

    @Test
    void aLostMessageLeavesTheOneBeforeItUntilThatExpires() {
        Conditions lossy = Conditions.PERFECT.withLoss(0.1);
        var late =
                observe(lossy, round -> (double) round.neighbors("n", 1).count(neighbor -> neighbor.lagSeconds() > 1));
        assertThat(late.getAverage()).isCloseTo(0.1, within(0.015));
        Program<Double> heard = round -> (double) round.neighbors("n", 1).size();
        assertThat(observe(lossy, heard).getMin()).isOne();
        assertThat(observe(lossy.withExpiryRounds(1), heard).getAverage()).isCloseTo(0.9, within(0.015));
    }

    @Test
    void asynchronousRoundsAreUnevenButAPeriodLongOnAverage() {
        var elapsed = observe(Conditions.PERFECT.withSchedule(Schedule.ASYNCHRONOUS), Round::elapsedSeconds);
        assertThat(List.of(elapsed.getMin(), elapsed.getMax())).containsExactly(0.75, 1.25);
        assertThat(elapsed.getAverage()).isCloseTo(1, within(0.03));
    }

    @Test
    void newsCrossesAReactiveNetworkWithinARoundAndThenTheExtraRoundsStop() {
        Simulation<List<Double>> simulation = new Simulation<>(
                        Topologies.line(40),
                        round -> List.of(
                                Spreading.distanceTo(round, "d", round.sense(GATEWAY)),
                                round.repeat("extra", 0.0, extra -> extra + (round.wokenByNews() ? 1 : 0))),
                        Conditions.PERFECT.withSchedule(Schedule.REACTIVE),
                        1)
                .run(5);
        assertThat(simulation.set(0, GATEWAY, true).run(1).result(39).get(0)).isEqualTo(39);
        List<List<Double>> settled = simulation.results();
        assertThat(simulation.run(10).results()).isEqualTo(settled);
    }

    @Test
    void movingNodesMakeAndBreakLinksButStayConnected() {
        Topology topology = Topologies.geometric(60, 0.25, 1);
        Simulation<Integer> simulation = new Simulation<>(
                        topology, round -> round.neighbors("n", 1).size(), Conditions.PERFECT.withMobility(0.5), 1)
                .run(1);
        List<List<Integer>> degrees =
                Stream.generate(() -> simulation.run(1).results()).limit(50).toList();
        assertThat(degrees)
                .doesNotHaveDuplicates()
                .allSatisfy(round -> assertThat(round).doesNotContain(0));
        assertThat(observe(Conditions.PERFECT.withMobility(0.5), Round::longestLink)
                        .getMax())
                .isBetween(1.7, 2.0);
    }

    @Test
    void scramblingPlantsGhostsThatBeatEveryRealNode() {
        Simulation<NodeId> simulation =
                new Simulation<>(Topologies.line(50), round -> Election.pulse().leader(round, "e")).run(1);
        simulation.scramble(1e19);
        assertThat(simulation.run(1).results())
                .filteredOn(id -> id.compareTo(NodeId.of(1)) < 0)
                .hasSizeGreaterThan(20);
    }
}
