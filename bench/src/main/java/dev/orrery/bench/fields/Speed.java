package dev.orrery.bench.fields;

import dev.orrery.fields.Election;
import dev.orrery.fields.NodeId;
import dev.orrery.sim.rounds.Simulation;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Device-rounds per second of wall time, through the API that users have. */
final class Speed {
    private static final int MEAN_DEGREE = 20;
    private static final int SAMPLES = 3;
    private static final double WARM_UP_SECONDS = 5;
    private static final double SAMPLE_SECONDS = 3;

    private Speed() {}

    static void besideProtelis() throws IOException {
        FieldsBenchmark.row(
                "%7s %12s %10s %7s %12s %12s %12s",
                "nodes", "wave", "Protelis", "ratio", "wave, cores", "pulse", "feedback");
        for (int nodes : new int[] {500, 10_000}) {
            double[] wave = new double[SAMPLES];
            double[] protelis = new double[SAMPLES];
            // The rivals take turns, so that a change in the machine's speed falls on both.
            for (int sample = 0; sample < SAMPLES; sample++) {
                wave[sample] = rateInNewJvm("wave", nodes);
                protelis[sample] = rateInNewJvm("protelis", nodes);
            }
            FieldsBenchmark.row(
                    "%,7d %,12.0f %,10.0f %7.0f %,12.0f %,12.0f %,12.0f",
                    nodes,
                    median(wave),
                    median(protelis),
                    median(wave) / median(protelis),
                    rateInNewJvm("cores", nodes),
                    rateInNewJvm("pulse", nodes),
                    rateInNewJvm("feedback", nodes));
        }
    }

    /** With a JVM each, neither rival pays for the other's heap or for its marks on the compiler's profiles. */
    private static double rateInNewJvm(String subject, int nodes) throws IOException {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), FieldsBenchmark.class.getName()));
        command.addAll(List.of("rate", subject, Integer.toString(nodes)));
        Process child = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        return Double.parseDouble(new String(child.getInputStream().readAllBytes(), StandardCharsets.UTF_8));
    }

    static double rate(String subject, int nodes) {
        Topology topology = ofMeanDegree(nodes);
        Runnable round = switch (subject) {
            case "protelis" -> new ProtelisWave(topology)::step;
            case "wave" -> simulation(topology, Election.wave()).onOneThread()::step;
            case "cores" -> simulation(topology, Election.wave())::step;
            case "pulse" -> simulation(topology, Election.pulse()).onOneThread()::step;
            case "feedback" -> simulation(topology, Election.feedback()).onOneThread()::step;
            default -> throw new IllegalArgumentException("there is no subject " + subject);
        };
        roundsPerSecond(round, WARM_UP_SECONDS);
        return nodes * roundsPerSecond(round, SAMPLE_SECONDS);
    }

    static void million() {
        long start = System.nanoTime();
        Topology topology = Topologies.geometric(1_000_000, 0.226, 1);
        FieldsBenchmark.row(
                "%,d nodes and %,d links built in %.1f s; the heap may grow to %,d MiB",
                topology.size(),
                topology.links(),
                secondsSince(start),
                Runtime.getRuntime().maxMemory() >> 20);
        for (Election election : List.of(Election.wave(), Election.pulse(), Election.feedback())) {
            Simulation<NodeId> simulation = simulation(topology, election).run(3);
            start = System.nanoTime();
            simulation.run(40);
            double rate = 40.0 * topology.size() / secondsSince(start);
            System.gc();
            long usedMib =
                    (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) >> 20;
            FieldsBenchmark.row(
                    "%-8s %,12.0f device-rounds/s on all cores, %,d MiB live after round %d",
                    election.getClass().getSimpleName(), rate, usedMib, simulation.round());
        }
    }

    static Simulation<NodeId> simulation(Topology topology, Election election) {
        return new Simulation<>(topology, round -> election.leader(round, "leader"));
    }

    private static Topology ofMeanDegree(int nodes) {
        Topology topology = Topologies.geometric(nodes, Topologies.DEFAULT_RANGE, 1);
        for (int i = 0; i < 4; i++) {
            topology = topology.withRange(topology.range() * Math.sqrt(MEAN_DEGREE * nodes / (2.0 * topology.links())));
        }
        return topology;
    }

    private static double roundsPerSecond(Runnable round, double seconds) {
        long start = System.nanoTime();
        long count = 0;
        for (; secondsSince(start) < seconds; count++) {
            round.run();
        }
        return count / secondsSince(start);
    }

    private static double median(double[] samples) {
        return Arrays.stream(samples).sorted().toArray()[samples.length / 2];
    }

    private static double secondsSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
