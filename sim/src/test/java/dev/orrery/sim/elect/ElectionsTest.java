package dev.orrery.sim.elect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.fields.Election;
import dev.orrery.fields.NodeId;
import dev.orrery.sim.rounds.Conditions;
import dev.orrery.sim.rounds.Schedule;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Pulse against its targets, and wave against the bounds that its authors prove. */
class ElectionsTest {
    private static final Conditions WORST = new Conditions(0.5, 0.5, 0.1, Schedule.ASYNCHRONOUS, 0);

    private static Outcome killing(Topology topology, Election election, long seed) {
        return new Experiment(topology, election)
                .priorities(Priorities.RANDOM)
                .killLeader()
                .run(seed);
    }

    private static int recoveryRounds(Outcome outcome) {
        return outcome.recovery().orElseThrow().rounds().orElseThrow();
    }

    private static int waveRadius(int depth) {
        return Math.max(6, (int) Math.floor((1 + Math.sqrt(2)) * depth + 4.6));
    }

    private static int waveBound(int hops) {
        int before = IntStream.iterate(0, z -> z + 1)
                .filter(z -> waveRadius(z) >= hops)
                .findFirst()
                .orElseThrow();
        return hops == 0 ? 1 : waveBound(before) + before + hops + 1;
    }

    @Test
    void pulseSettlesInEccentricityRoundsAndRecoversWithinBothEccentricitiesAndFour() {
        for (int seed = 0; seed < 400; seed++) {
            Outcome outcome = killing(Networks.connected(seed, 50), Election.pulse(), seed);
            int eccentricity = outcome.start().eccentricity();
            assertThat(outcome.start().rounds()).as("seed %d", seed).hasValue(eccentricity);
            assertThat(recoveryRounds(outcome))
                    .as("seed %d", seed)
                    .isLessThanOrEqualTo(
                            eccentricity + outcome.recovery().orElseThrow().eccentricity() + 4);
        }
    }

    @Test
    void waveStaysWithinItsProvenBounds() {
        for (int seed = 0; seed < 300; seed++) {
            Outcome outcome = killing(Networks.connected(seed, 50), Election.wave(), seed);
            int eccentricity = outcome.start().eccentricity();
            assertThat(outcome.start().rounds().orElseThrow())
                    .as("seed %d", seed)
                    .isBetween(eccentricity, waveBound(eccentricity));
            assertThat(recoveryRounds(outcome))
                    .as("seed %d", seed)
                    .isLessThanOrEqualTo(waveRadius(eccentricity)
                            + waveBound(outcome.recovery().orElseThrow().eccentricity()));
        }
    }

    @Test
    void pulseRecoversInAtMostHalfOfWavesRounds() {
        int pulse = 0;
        int wave = 0;
        for (int seed = 1; seed <= 3; seed++) {
            for (Topology topology :
                    List.of(Topologies.geometric(500, 0.25, seed), Topologies.ring(100), Topologies.grid(15, 10))) {
                pulse += recoveryRounds(killing(topology, Election.pulse(), seed));
                wave += recoveryRounds(killing(topology, Election.wave(), seed));
            }
        }
        assertThat(2 * pulse).isLessThanOrEqualTo(wave);
    }

    @Test
    void pulseSettlesFromGhostsAndHugeCounters() {
        for (int seed = 0; seed < 400; seed++) {
            Topology topology = seed % 4 == 0 ? Topologies.ring(3 + seed / 8) : Networks.connected(seed, 30);
            Experiment experiment = new Experiment(topology, Election.pulse())
                    .scramble(seed % 3 == 0 ? 50 : 1e19)
                    .maxRounds(2000);
            Outcome outcome =
                    experiment.under(seed % 5 == 0 ? WORST : Conditions.PERFECT).run(seed);
            assertThat(outcome.start().rounds()).as("seed %d", seed).isPresent();
            assertThat(outcome.start().leaders()).containsExactly(NodeId.of(1));
        }
    }

    @Test
    void waveAndFeedbackSettleFromGhostsWithModestCounters() {
        for (int seed = 0; seed < 100; seed++) {
            for (Election election : List.of(Election.wave(), Election.feedback())) {
                Outcome outcome = new Experiment(Networks.connected(seed, 20), election)
                        .scramble(20)
                        .run(seed);
                assertThat(outcome.start().leaders())
                        .as("%s, seed %d", election, seed)
                        .containsExactly(NodeId.of(1));
            }
        }
    }

    @Test
    void pulseKeepsItsLeaderUnderNoiseMobilityLossAndUnevenRounds() {
        Conditions calm = Conditions.PERFECT;
        for (Topology topology : List.of(Topologies.geometric(150, 0.25, 1), Topologies.ring(200))) {
            for (Conditions conditions : List.of(calm.withMobility(0.5), calm.withLoss(0.1), WORST)) {
                Outcome outcome = new Experiment(topology, Election.pulse())
                        .under(conditions)
                        .holdRounds(400)
                        .run(1);
                assertThat(outcome.wrongFraction().orElseThrow())
                        .as("%s", conditions)
                        .isLessThan(0.001);
            }
        }
    }

    @Test
    void withNewsForwardedAtOnceALineOfSixteenAgreesInARoundAndRecoversInSix() {
        Outcome outcome = new Experiment(Topologies.line(16), Election.pulse())
                .under(Conditions.PERFECT.withSchedule(Schedule.REACTIVE))
                .killLeader()
                .run(1);
        assertThat(outcome.start().rounds()).hasValue(1);
        assertThat(recoveryRounds(outcome)).isLessThanOrEqualTo(6);
    }

    @Test
    void aLeaderThatRestartsFromNothingIsTakenBackAtOnce() {
        Outcome outcome = new Experiment(Topologies.line(20), Election.pulse())
                .add(new Event(500, Event.Kind.CRASH, List.of("1")))
                .add(new Event(600, Event.Kind.JOIN, List.of("1")))
                .run(1);
        assertThat(outcome.events().get(1).rounds()).hasValue(19 + 2);
    }

    @Test
    void eachSideOfAPartitionElectsItsOwnAndTheyMergeOnHealing() {
        for (Election election : List.of(Election.pulse(), Election.wave(), Election.feedback())) {
            Outcome outcome = new Experiment(Topologies.grid(6, 2), election)
                    .add(new Event(100, Event.Kind.PARTITION, List.of()))
                    .add(new Event(400, Event.Kind.HEAL, List.of()))
                    .run(1);
            assertThat(outcome.tallies().get(399)).isEqualTo(new RoundFigures(12, 2, 0));
            assertThat(outcome.start().leaders()).containsExactly(NodeId.of(1));
        }
    }

    @Test
    void aNodeThatJoinsLaterIsDownUntilThen() {
        Outcome outcome = new Experiment(Topologies.line(5), Election.pulse())
                .add(new Event(30, Event.Kind.JOIN, List.of("3")))
                .run(1);
        assertThat(outcome.tallies().get(29)).isEqualTo(new RoundFigures(4, 2, 0));
        assertThat(outcome.start().rounds()).hasValue(33);
    }

    @Test
    void removingTheOnlyNodeLeavesNothingToRecover() {
        Outcome outcome = new Experiment(Topologies.line(1), Election.pulse())
                .killLeader()
                .run(1);
        assertThat(outcome.recovery().orElseThrow().leaders()).isEmpty();
        assertThat(recoveryRounds(outcome)).isZero();
    }

    @Test
    void aSeedGivesTheSameRunOnAnyNumberOfThreads() {
        Experiment experiment = new Experiment(Topologies.geometric(2500, 0.16, 1), Election.pulse())
                .under(WORST.withMobility(0.1))
                .scramble(1e19)
                .maxRounds(25);
        List<Outcome> outcomes = new ArrayList<>();
        for (int threads : new int[] {1, 5}) {
            ForkJoinPool pool = new ForkJoinPool(threads);
            outcomes.add(pool.submit(() -> experiment.run(7)).join());
            pool.shutdown();
        }
        assertThat(outcomes.get(0)).isEqualTo(outcomes.get(1));
        assertThat(experiment.run(8).tallies()).isNotEqualTo(outcomes.get(0).tallies());
    }
}
