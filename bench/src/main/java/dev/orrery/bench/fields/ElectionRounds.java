package dev.orrery.bench.fields;

import dev.orrery.fields.Election;
import dev.orrery.sim.elect.Experiment;
import dev.orrery.sim.elect.Outcome;
import dev.orrery.sim.elect.Priorities;
import dev.orrery.sim.rounds.Conditions;
import dev.orrery.sim.rounds.Schedule;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** How many rounds the elections take, over more runs than tests have time for. */
final class ElectionRounds {
    private static final int RUNS = 20;
    private static final int RUNS_UNDER_CONDITIONS = 5;
    private static final int WATCHED_ROUNDS = 1000;
    private static final int SCRAMBLED_RUNS = 10_000;
    private static final Conditions ASYNCHRONOUS = Conditions.PERFECT.withSchedule(Schedule.ASYNCHRONOUS);
    private static final Conditions WORST =
            ASYNCHRONOUS.withNoise(0.5).withMobility(0.5).withLoss(0.1);

    private ElectionRounds() {}

    /** Mean rounds from a clean start and after the leader's loss, and pulse's worst margins over the eccentricities. */
    static void recovery(List<String> files) throws IOException {
        FieldsBenchmark.row(
                "%-28s %6s %12s %11s %15s %14s %10s %14s",
                "network",
                "ecc",
                "pulse start",
                "wave start",
                "pulse recovery",
                "wave recovery",
                "start-ecc",
                "recovery-eccs");
        double pulseTotal = 0;
        double waveTotal = 0;
        for (String network : Stream.concat(
                        Stream.of("geometric:500", "ring:50", "ring:500", "grid:20x20", "grid:50x4"), files.stream())
                .toList()) {
            String[] parts = network.split("@", -1);
            Topology topology = Topologies.of(
                    parts[0],
                    Arrays.stream(parts)
                            .skip(1)
                            .mapToDouble(Double::parseDouble)
                            .findFirst(),
                    1);
            List<Outcome> pulse = run(killing(topology, Election.pulse()), RUNS);
            List<Outcome> wave = run(killing(topology, Election.wave()), RUNS);
            pulseTotal += mean(pulse, ElectionRounds::recoveryRounds);
            waveTotal += mean(wave, ElectionRounds::recoveryRounds);
            FieldsBenchmark.row(
                    "%-28s %6.1f %12.1f %11.1f %15.1f %14.1f %10d %14d",
                    Path.of(parts[0].replace(':', ' ')).getFileName(),
                    mean(pulse, run -> run.start().eccentricity()),
                    mean(pulse, ElectionRounds::startRounds),
                    mean(wave, ElectionRounds::startRounds),
                    mean(pulse, ElectionRounds::recoveryRounds),
                    mean(wave, ElectionRounds::recoveryRounds),
                    max(pulse, run -> startRounds(run) - run.start().eccentricity()),
                    max(
                            pulse,
                            run -> recoveryRounds(run)
                                    - run.start().eccentricity()
                                    - run.recovery().orElseThrow().eccentricity()));
        }
        FieldsBenchmark.row("pulse recovers in %.0f%% of wave's rounds", 100 * pulseTotal / waveTotal);
    }

    /** Each seed makes its own network of 3 to 100 nodes; every fifth runs under the worst conditions. */
    static void scramble() {
        int[] rounds = IntStream.range(0, SCRAMBLED_RUNS)
                .parallel()
                .map(seed -> new Experiment(smallNetwork(seed), Election.pulse())
                        .under(seed % 5 == 0 ? WORST : Conditions.PERFECT)
                        .priorities(Priorities.RANDOM)
                        .scramble(seed % 3 == 0 ? 100 : 1e19)
                        .run(seed)
                        .start()
                        .rounds()
                        .orElse(Integer.MAX_VALUE))
                .sorted()
                .toArray();
        FieldsBenchmark.row(
                "%,d of %,d runs settled: in %d rounds at the median, and %d at most",
                Arrays.stream(rounds).filter(count -> count < Integer.MAX_VALUE).count(),
                rounds.length,
                rounds[rounds.length / 2],
                rounds[rounds.length - 1]);
    }

    private static Topology smallNetwork(int seed) {
        int nodes = new SplittableRandom(seed).nextInt(3, 101);
        return switch (seed % 4) {
            case 0 -> Topologies.geometric(nodes, 0.16, seed);
            case 1 -> Topologies.ring(nodes);
            case 2 -> Topologies.line(nodes);
            default -> Topologies.grid(nodes / 3, 3);
        };
    }

    static void conditions() {
        Map<String, Conditions> all = new LinkedHashMap<>();
        all.put("noise 0.5", Conditions.PERFECT.withNoise(0.5));
        all.put("mobility 0.5", Conditions.PERFECT.withMobility(0.5));
        all.put("loss 0.1", Conditions.PERFECT.withLoss(0.1));
        all.put("asynchronous", ASYNCHRONOUS);
        all.put("all four", WORST);
        FieldsBenchmark.row(
                "%-10s %-13s %12s %12s %15s %14s",
                "network", "conditions", "pulse wrong", "wave wrong", "pulse recovery", "wave recovery");
        for (String network : List.of("geometric", "ring")) {
            Topology topology = network.equals("ring")
                    ? Topologies.ring(500)
                    : Topologies.geometric(500, Topologies.DEFAULT_RANGE, 1);
            all.forEach((name, conditions) -> {
                Experiment pulse = killing(topology, Election.pulse()).under(conditions);
                Experiment wave = killing(topology, Election.wave()).under(conditions);
                FieldsBenchmark.row(
                        "%-10s %-13s %11.5f%% %11.5f%% %15.1f %14.1f",
                        network,
                        name,
                        percentWrong(topology, Election.pulse(), conditions),
                        percentWrong(topology, Election.wave(), conditions),
                        mean(run(pulse, RUNS_UNDER_CONDITIONS), ElectionRounds::recoveryRounds),
                        mean(run(wave, RUNS_UNDER_CONDITIONS), ElectionRounds::recoveryRounds));
            });
        }
    }

    private static double percentWrong(Topology topology, Election election, Conditions conditions) {
        Experiment watched = new Experiment(topology, election)
                .priorities(Priorities.RANDOM)
                .under(conditions)
                .holdRounds(WATCHED_ROUNDS);
        return 100
                * mean(
                        run(watched, RUNS_UNDER_CONDITIONS),
                        run -> run.wrongFraction().orElseThrow());
    }

    private static Experiment killing(Topology topology, Election election) {
        return new Experiment(topology, election).priorities(Priorities.RANDOM).killLeader();
    }

    private static List<Outcome> run(Experiment experiment, int runs) {
        return experiment.runAll(1, runs, seed -> (simulation, referee) -> {});
    }

    private static int startRounds(Outcome outcome) {
        return outcome.start().rounds().orElseThrow();
    }

    private static int recoveryRounds(Outcome outcome) {
        return outcome.recovery().orElseThrow().rounds().orElseThrow();
    }

    private static double mean(List<Outcome> outcomes, ToDoubleFunction<Outcome> figure) {
        return outcomes.stream().mapToDouble(figure).average().orElseThrow();
    }

    private static int max(List<Outcome> outcomes, ToIntFunction<Outcome> figure) {
        return outcomes.stream().mapToInt(figure).max().orElseThrow();
    }
}
