package dev.orrery.sim.elect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.fields.Feedback;
import dev.orrery.fields.Sensor;
import dev.orrery.sim.report.PaperReport;
import dev.orrery.sim.rounds.Simulation;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import dev.orrery.sim.topology.TopologyBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A test for each claim of Mo, Beal and Dasgupta (2018). Where one does not hold, the test says what does. */
class FeedbackPaperTest {
    /** Figure 2(a): the line 1-3-4-5-6-7-2, in which 1 and 2 lead. */
    private static Topology figureTwo(double lastLink) {
        return Topology.builder()
                .link("1", "3", 1)
                .link("3", "4", 1)
                .link("4", "5", 1)
                .link("5", "6", 1)
                .link("6", "7", 1)
                .link("7", "2", lastLink)
                .build();
    }

    private static Simulation<Feedback.Estimate> simulation(Topology topology, Feedback feedback) {
        return new Simulation<>(topology, round -> feedback.estimate(round, "leader", 0));
    }

    private static Feedback damped(double k) {
        return new Feedback(k, k, true);
    }

    private static List<Long> sources(Simulation<Feedback.Estimate> simulation) {
        return IntStream.range(0, simulation.topology().size())
                .filter(simulation::isUp)
                .filter(node -> simulation
                        .result(node)
                        .leader()
                        .equals(simulation.topology().id(node)))
                .mapToObj(node -> simulation.topology().id(node).number())
                .sorted()
                .toList();
    }

    private static boolean comesToRest(Simulation<?> simulation, int rounds) {
        while (simulation.round() < rounds && !simulation.isAtRest()) {
            simulation.step();
        }
        return simulation.isAtRest();
    }

    /** The first round whose state comes again, and how many rounds later. */
    private static List<Integer> recurrence(Simulation<?> simulation) {
        List<Simulation.Snapshot> states = new ArrayList<>();
        while (states.size() < 200) {
            Simulation.Snapshot now = simulation.run(1).snapshot();
            for (int round = 0; round < states.size(); round++) {
                if (states.get(round).sameAs(now)) {
                    return List.of(round, states.size() - round);
                }
            }
            states.add(now);
        }
        return List.of();
    }

    @Test
    void figureTwoWithKOfOneKeepsBothLeadersAtPseudodiametersFourAndThree() {
        Simulation<Feedback.Estimate> simulation = fromTwoLeaders(figureTwo(1), 1);
        assertThat(simulation.isAtRest()).isTrue();
        assertThat(sources(simulation)).containsExactly(1L, 2L);
        assertThat(simulation.results())
                .extracting(Feedback.Estimate::pseudodiameter)
                .containsExactly(4.0, 4.0, 4.0, 4.0, 3.0, 3.0, 3.0);
    }

    @Test
    void figureTwoWithKOfTwoSuppressesTheSecondLeader() {
        Simulation<Feedback.Estimate> simulation = fromTwoLeaders(figureTwo(1), 2);
        assertThat(simulation.isAtRest()).isTrue();
        assertThat(sources(simulation)).containsExactly(1L);
    }

    @Test
    void figureThreeDistancesClimbAfterTheLeaderIsLost() {
        Topology line = Topologies.line(4);
        Simulation<Feedback.Estimate> simulation = simulation(line, damped(2)).run(100);
        simulation.crash(line.node("1"));
        List<List<Double>> climb = Stream.generate(() -> simulation.run(1).results().stream()
                        .map(each -> each.route().distance())
                        .toList())
                .limit(4)
                .toList();
        // The paper prints the first as [3, 3, 2] and then [3, 3, 4]: the same numbers, with the middle node last.
        assertThat(climb)
                .containsExactly(
                        List.of(3.0, 2.0, 3.0), List.of(3.0, 4.0, 3.0), List.of(5.0, 4.0, 5.0), List.of(5.0, 6.0, 5.0));
    }

    @Test
    void theoremOneEveryStationaryPointWithKOfTwoHasOneLeader() {
        int stationary = 0;
        for (int seed = 0; seed < 400; seed++) {
            Simulation<Feedback.Estimate> simulation =
                    simulation(Networks.connected(seed, 25), new Feedback(2, 2 + seed % 2, seed % 4 < 3));
            if (seed % 3 == 0) {
                simulation.run(1).scramble(10);
            }
            if (comesToRest(simulation, 600)) {
                stationary++;
                assertThat(sources(simulation)).as("seed %d", seed).containsExactly(1L);
            }
        }
        assertThat(stationary).isGreaterThan(300);
    }

    @Test
    void forEveryKBelowTwoALongEnoughLineHasTwoStationaryLeaders() {
        for (double k : new double[] {1.2, 1.5, 1.8, 1.9}) {
            int size = 2 * (int) Math.ceil(2 / (2 - k)) + 2;
            TopologyBuilder line = Topology.builder().link("1", "3", 1).link(Integer.toString(size), "2", 1);
            IntStream.range(3, size).forEach(node -> line.link(Integer.toString(node), Integer.toString(node + 1), 1));
            assertThat(twoLeadersRest(line.build(), k)).as("k = %s", k).isTrue();
            assertThat(twoLeadersRest(line.build(), 2)).isFalse();
        }
    }

    @Test
    void shorteningALinkOfFigureTwoDoesNotKeepTwoLeadersForEveryKBelowTwo() {
        // The paper says that it does. But the leaders are then about 5 apart and both pseudodiameters about 3.
        assertThat(twoLeadersRest(figureTwo(0x1p-6), 1.6)).isTrue();
        assertThat(twoLeadersRest(figureTwo(0x1p-6), 1.7)).isFalse();
    }

    private static boolean twoLeadersRest(Topology topology, double k) {
        Simulation<Feedback.Estimate> simulation = fromTwoLeaders(topology, k);
        return simulation.isAtRest() && sources(simulation).equals(List.of(1L, 2L));
    }

    /** Sets up nodes 1 and 2 as leaders, by making 2 short-sighted, and then runs to rest with k at every node. */
    private static Simulation<Feedback.Estimate> fromTwoLeaders(Topology topology, double k) {
        Sensor<Double> gain = new Sensor<>("k", 1.0);
        Simulation<Feedback.Estimate> simulation =
                new Simulation<>(topology, round -> damped(round.sense(gain)).estimate(round, "leader", 0));
        IntStream.range(0, topology.size())
                .forEach(node -> simulation.set(node, gain, topology.id(node).number() == 2 ? 0.01 : 3.0));
        simulation.run(600);
        IntStream.range(0, topology.size()).forEach(node -> simulation.set(node, gain, k));
        comesToRest(simulation.run(1), 3000);
        return simulation;
    }

    @Test
    void recoverySlowsAsKGrows() {
        List<Integer> rounds = Stream.of(2, 3, 4, 6)
                .map(k -> new Experiment(Topologies.grid(6, 6), damped(k))
                        .killLeader()
                        .run(1))
                .map(outcome -> outcome.recovery().orElseThrow().rounds().orElseThrow())
                .toList();
        assertThat(rounds).isSorted().doesNotHaveDuplicates();
    }

    /** Whether a hub that keeps leaving and returning makes anyone else change leaders, on a line of this size. */
    private static boolean flappingDisturbs(int size, Feedback feedback) {
        TopologyBuilder builder = Topology.builder().link("1", "99", 1);
        IntStream.range(1, size)
                .forEach(node -> builder.link("" + node, "" + (node + 1), 1).link("" + (node + 1), "99", 1));
        Topology topology = builder.build();
        Simulation<Feedback.Estimate> simulation =
                simulation(topology, feedback).run(200);
        boolean disturbed = false;
        for (int round = 0; round < 2000; round++) {
            if (round % 200 == 0) {
                simulation.crash(topology.node("99"));
            } else if (round % 200 == 50) {
                simulation.join(topology.node("99"));
            }
            disturbed |= sources(simulation.run(1)).stream().anyMatch(id -> id != 1 && id != 99);
        }
        return disturbed;
    }

    @Test
    void hysteresisRidesOutAFlappingNodeThatKOfTwoDoesNot() {
        assertThat(flappingDisturbs(10, damped(2))).isTrue();
        assertThat(flappingDisturbs(10, new Feedback(2, 3, true))).isFalse();
    }

    @Test
    void hysteresisOnlyWidensTheMarginAsALargerKWould() {
        assertThat(flappingDisturbs(10, damped(3))).isFalse();
        assertThat(flappingDisturbs(40, new Feedback(2, 3, true))).isTrue();
    }

    @Test
    void asPrintedTheEquationsCycleForEver() {
        assertThat(recurrence(simulation(Topologies.line(6), new Feedback(2, 2, false))))
                .containsExactly(19, 10);
        assertThat(recurrence(simulation(Topologies.line(8), new Feedback(2, 3, false))))
                .containsExactly(25, 14);
        assertThat(new Experiment(Topologies.line(6), new Feedback(2, 2, false))
                        .maxRounds(500)
                        .run(1)
                        .start()
                        .rounds())
                .isEmpty();
    }

    @Test
    void dampedTheSameLinesComeToRest() {
        assertThat(recurrence(simulation(Topologies.line(6), new Feedback(2, 2, true))))
                .containsExactly(20, 1);
        assertThat(recurrence(simulation(Topologies.line(8), new Feedback(2, 3, true))))
                .containsExactly(26, 1);
    }

    @Test
    void theFiguresAreRerunWithAVerdictOnEachCurve() {
        List<Paper.Panel> panels = Paper.rerun(new Paper.Scale(40, 2, 200, 300), 1, done -> {});
        assertThat(panels)
                .extracting(Paper.Panel::figure)
                .containsExactly("4(a)", "4(b)", "5(a)", "5(b)", "6(a)", "6(b)");
        assertThat(panels).flatExtracting(Paper.Panel::findings).allSatisfy(finding -> {
            assertThat(finding.curve().meanLeaders()[0]).isEqualTo(40);
            assertThat(finding.verdict() == Paper.Verdict.NOT_IN_PAPER)
                    .isEqualTo(!finding.curve().setting().startsWith("k"));
        });
        assertThat(PaperReport.render(Paper.FULL, panels)).contains("1.6 leaders on average");
    }
}
