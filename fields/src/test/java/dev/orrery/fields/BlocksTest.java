package dev.orrery.fields;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** Each block, round by round, on a few nodes. */
class BlocksTest {
    private static final double FAR = Double.POSITIVE_INFINITY;
    private static final Sensor<Boolean> SOURCE = new Sensor<>("source", false);
    private static final Sensor<Double> INPUT = new Sensor<>("input", 0.0);

    @Test
    void distanceSpreadsAHopARound() {
        Line<Double> line =
                new Line<>(round -> Spreading.distanceTo(round, "d", round.sense(SOURCE)), 2, 3).set(0, SOURCE, true);
        assertThat(line.step()).containsExactly(0.0, FAR, FAR);
        assertThat(line.step()).containsExactly(0.0, 2.0, FAR);
        assertThat(line.step()).containsExactly(0.0, 2.0, 5.0);
    }

    @Test
    void theConstrainingNodeIsTheSmallerOfEquals() {
        Line<Route> line = new Line<>(round -> Spreading.routeTo(round, "d", Line.number(round) != 1, link -> 1), 9, 2);
        assertThat(line.step().get(1)).isEqualTo(new Route(FAR, NodeId.of(1)));
        assertThat(line.step())
                .containsExactly(new Route(0, NodeId.of(0)), new Route(1, NodeId.of(0)), new Route(0, NodeId.of(2)));
    }

    @Test
    void whenASourceGoesTheRisingDistanceIsNotHeldBackByAShortLink() {
        Line<Double> plain = new Line<>(round -> Spreading.distanceTo(round, "d", round.sense(SOURCE)), 0.125, 20);
        Line<Double> rising =
                new Line<>(round -> Spreading.risingDistanceTo(round, "d", round.sense(SOURCE), 8), 0.125, 20);
        for (Line<Double> line : List.of(plain, rising)) {
            assertThat(line.set(0, SOURCE, true).set(2, SOURCE, true).after(3)).containsExactly(0.0, 0.125, 0.0);
            line.set(0, SOURCE, false);
        }
        assertThat(rising.step()).containsExactly(8.0, 0.125, 0.0);
        assertThat(rising.step()).containsExactly(16.0, 8.125, 0.0);
        assertThat(rising.after(10)).containsExactly(20.125, 20.0, 0.0);
        assertThat(plain.after(12)).containsExactly(1.5, 1.625, 0.0);
    }

    @Test
    void aRouteOfBoundedHopsDropsAStaleEstimateInThatManyRounds() {
        Line<Double> line = new Line<>(
                round -> Spreading.routeWithin(round, "d", round.sense(SOURCE), Neighbor::length, 3)
                        .distance(),
                0.125,
                20);
        assertThat(line.set(0, SOURCE, true).set(2, SOURCE, true).after(3)).containsExactly(0.0, 0.125, 0.0);
        assertThat(line.set(0, SOURCE, false).after(5)).containsExactly(20.125, 20.0, 0.0);
    }

    @Test
    void aBroadcastFollowsTheRoutes() {
        Line<String> line =
                new Line<>(round -> Spreading.broadcast(round, "b", round.sense(SOURCE), "from " + round.self()), 1, 1);
        assertThat(line.set(0, SOURCE, true).step()).containsExactly("from 0", "from 1", "from 2");
        assertThat(line.step()).containsExactly("from 0", "from 0", "from 2");
        assertThat(line.step()).containsExactly("from 0", "from 0", "from 0");
    }

    @Test
    void collectionClimbsTheTree() {
        Line<Integer> line = new Line<>(
                round -> Collecting.collect(
                        round, "c", Spreading.routeTo(round, "d", Line.number(round) == 0), 1, Integer::sum),
                1,
                1);
        assertThat(line.after(2)).containsExactly(1, 1, 1);
        assertThat(line.step()).containsExactly(2, 1, 1);
        assertThat(line.step()).containsExactly(2, 2, 1);
        assertThat(line.step()).containsExactly(3, 2, 1);
    }

    @Test
    void multipathCollectionDividesAmongTheWaysDown() {
        Line<Double> line = new Line<>(
                round -> Collecting.collectMultipath(
                        round, "c", Line.number(round) == 1 ? 1 : 0, 4.0, Double::sum, (sum, ways) -> sum / ways),
                1,
                1);
        assertThat(line.step()).containsExactly(4.0, 4.0, 4.0);
        assertThat(line.step()).containsExactly(8.0, 4.0, 8.0);
        assertThat(line.step()).containsExactly(6.0, 4.0, 6.0);
    }

    @Test
    void aTimerRunsDownAndRestarts() {
        Line<Double> line = new Line<>(round -> Timing.timer(round, "t", Duration.ofMillis(1500), round.sense(SOURCE)));
        assertThat(List.of(line.step(), line.step(), line.step()))
                .containsExactly(List.of(1.5), List.of(0.5), List.of(0.0));
        assertThat(line.set(0, SOURCE, true).step()).containsExactly(1.5);
    }

    @Test
    void decayRisesAtOnceAndFallsSlowly() {
        Line<Double> line = new Line<>(round -> Timing.decay(round, "t", round.sense(INPUT), 2));
        line.step();
        assertThat(line.set(0, INPUT, 5.0).step()).containsExactly(5.0);
        line.set(0, INPUT, 2.0);
        assertThat(List.of(line.step(), line.step())).containsExactly(List.of(3.0), List.of(2.0));
    }

    @Test
    void limitedMemoryForgetsOnTime() {
        Line<Optional<Double>> line = new Line<>(round -> Timing.limitedMemory(
                round, "t", Optional.of(round.sense(INPUT)).filter(value -> value > 0), Duration.ofSeconds(2)));
        assertThat(line.step()).containsExactly(Optional.empty());
        assertThat(line.set(0, INPUT, 7.0).step()).containsExactly(Optional.of(7.0));
        assertThat(line.set(0, INPUT, 0.0).step()).containsExactly(Optional.of(7.0));
        assertThat(line.step()).containsExactly(Optional.empty());
    }

    @Test
    void regionsFormFromTheBestNodeOutward() {
        Line<Long> line =
                new Line<>(round -> Sparse.leaderWithin(round, "s", 0, 1.5).number(), 1, 1, 1);
        assertThat(line.step()).containsExactly(0L, 1L, 2L, 3L);
        assertThat(line.step()).containsExactly(0L, 0L, 1L, 2L);
        assertThat(line.step()).containsExactly(0L, 0L, 2L, 3L);
        assertThat(line.step()).containsExactly(0L, 0L, 2L, 2L);
    }

    @Test
    void everyElectionFollowsPrioritiesAsTheyChange() {
        for (Election election : List.of(Election.pulse(), Election.wave(), Election.feedback())) {
            Line<Long> line = new Line<>(
                    round -> election.leader(round, "e", round.sense(INPUT)).number(), 1, 1, 1);
            assertThat(line.after(40)).containsOnly(0L);
            assertThat(line.set(2, INPUT, 0.5).set(3, INPUT, 0.5).after(40)).containsOnly(2L);
            assertThat(line.set(2, INPUT, -1.0).after(40)).containsOnly(3L);
        }
    }
}
