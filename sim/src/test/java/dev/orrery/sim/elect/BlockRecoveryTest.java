package dev.orrery.sim.elect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.fields.Collecting;
import dev.orrery.fields.Neighbor;
import dev.orrery.fields.NodeId;
import dev.orrery.fields.Program;
import dev.orrery.fields.Round;
import dev.orrery.fields.Route;
import dev.orrery.fields.Sparse;
import dev.orrery.fields.Spreading;
import dev.orrery.fields.Timing;
import dev.orrery.sim.rounds.Conditions;
import dev.orrery.sim.rounds.Schedule;
import dev.orrery.sim.rounds.Simulation;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** From arbitrary state, each block reaches what a search of the whole network gives. */
class BlockRecoveryTest {
    private static final int SEEDS = 60;
    private static final int ROUNDS = 400;

    private static boolean isSource(Round round) {
        return round.self().number() == 1;
    }

    private static <R> Simulation<R> recovered(Topology topology, int seed, Program<R> program) {
        Schedule schedule = Schedule.values()[seed % 10 == 0 ? 2 : seed % 2];
        Simulation<R> simulation =
                new Simulation<>(topology, program, Conditions.PERFECT.withSchedule(schedule), seed).run(1);
        simulation.scramble(100);
        return simulation.run(ROUNDS);
    }

    /** Relaxes every link until nothing changes, through the allowed nodes only. */
    private static double[] distances(Topology topology, int from, IntPredicate allowed) {
        double[] distances = new double[topology.size()];
        Arrays.fill(distances, Double.POSITIVE_INFINITY);
        distances[from] = 0;
        for (int step = 0; step < distances.length * distances.length; step++) {
            int node = step % distances.length;
            for (int arc = topology.firstArc(node); arc < topology.firstArc(node + 1) && allowed.test(node); arc++) {
                distances[node] = Math.min(distances[node], distances[topology.target(arc)] + topology.length(arc));
            }
        }
        return distances;
    }

    @Test
    void everyDistanceBecomesExact() {
        for (int seed = 0; seed < SEEDS; seed++) {
            Topology topology = Networks.connected(seed, 20);
            Simulation<List<Double>> simulation = recovered(
                    topology,
                    seed,
                    round -> List.of(
                            Spreading.distanceTo(round, "plain", isSource(round)),
                            Spreading.risingDistanceTo(round, "rising", isSource(round), 5),
                            Spreading.routeWithin(round, "bounded", isSource(round), Neighbor::length, topology.size())
                                    .distance()));
            assertThat(simulation.results())
                    .as("seed %d", seed)
                    .isEqualTo(Arrays.stream(distances(topology, topology.node("1"), node -> true))
                            .mapToObj(each -> List.of(each, each, each))
                            .toList());
        }
    }

    @Test
    void everyNodeLearnsTheSumThatEitherCollectionGathers() {
        for (int seed = 0; seed < SEEDS; seed++) {
            Topology topology = Networks.connected(seed, 20);
            Simulation<List<Long>> simulation = recovered(topology, seed, round -> {
                Route route = Spreading.routeTo(round, "route", isSource(round));
                long own = round.self().number();
                long byTree = Collecting.collect(round, "tree", route, own, Long::sum);
                double byAllPaths = Collecting.collectMultipath(
                        round, "paths", route.distance(), (double) own, Double::sum, (sum, ways) -> sum / ways);
                return Spreading.broadcast(round, "sums", route, List.of(byTree, Math.round(byAllPaths)));
            });
            long sum = topology.size() * (topology.size() + 1L) / 2;
            assertThat(simulation.results()).as("seed %d", seed).containsOnly(List.of(sum, sum));
        }
    }

    @Test
    void timeBlocksForgetWhateverTheyHeld() {
        Simulation<List<Object>> simulation = recovered(
                Topologies.line(50),
                1,
                round -> List.of(
                        Timing.timer(round, "timer", Duration.ofSeconds(30), false),
                        Timing.decay(round, "decay", 2, 1),
                        Timing.limitedMemory(
                                round,
                                "memory",
                                Optional.of(1).filter(one -> round.elapsedSeconds() == 0),
                                Duration.ofSeconds(30))));
        assertThat(simulation.results()).containsOnly(List.of(0.0, 2.0, Optional.empty()));
    }

    @Test
    void regionsAreThoseThatTheBestNodesWouldTakeInTurn() {
        for (int seed = 0; seed < SEEDS; seed++) {
            Topology topology = Networks.connected(seed, 20);
            NodeId[] expected = new NodeId[topology.size()];
            for (int id = 1; id <= expected.length; id++) {
                int leader = topology.node(Integer.toString(id));
                if (expected[leader] == null) {
                    double[] distances = distances(topology, leader, node -> expected[node] == null);
                    IntStream.range(0, expected.length)
                            .filter(node -> distances[node] <= 4)
                            .forEach(node -> expected[node] = topology.id(leader));
                }
            }
            assertThat(recovered(topology, seed, round -> Sparse.leaderWithin(round, "region", 0, 4))
                            .results())
                    .as("seed %d", seed)
                    .containsExactly(expected);
        }
    }
}
