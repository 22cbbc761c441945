package dev.orrery.bench.fields;

import dev.orrery.fields.Election;
import dev.orrery.fields.NodeId;
import dev.orrery.sim.rounds.Simulation;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import java.util.Arrays;
import java.util.List;

/** Device-rounds per second of wall time, through the API that users have. */
final class Speed {
    private static final int MEAN_DEGREE = 20;
    private static final int SAMPLES = 5;
    private static final double SAMPLE_SECONDS = 2;

    private Speed() {}

    static void besideProtelis() {
        FieldsBenchmark.row(
                "%7s %7s %12s %10s %7s %12s %12s %12s",
                "nodes", "degree", "wave", "Protelis", "ratio", "wave, cores", "pulse", "feedback");
        for (int nodes : new int[] {500, 10_000}) {
            Topology topology = ofMeanDegree(nodes);
            ProtelisWave protelis = new ProtelisWave(topology);
            Simulation<NodeId> wave = simulation(topology, Election.wave()).onOneThread();
            // The rivals take turns, so that a change in the machine's speed falls on both.
            double[] rates = medianRates(nodes, wave::step, protelis::step);
            double[] others = medianRates(
                    nodes,
                    simulation(topology, Election.wave())::step,
                    simulation(topology, Election.pulse()).onOneThread()::step,
                    simulation(topology, Election.feedback()).onOneThread()::step);
            FieldsBenchmark.row(
                    "%,7d %7.1f %,12.0f %,10.0f %7.0f %,12.0f %,12.0f %,12.0f",
                    nodes,
                    2.0 * topology.links() / nodes,
                    rates[0],
                    rates[1],
                    rates[0] / rates[1],
                    others[0],
                    others[1],
                    others[2]);
        }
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

    /** The first turn of each only warms it up. */
    private static double[] medianRates(int nodes, Runnable... rounds) {
        double[][] rates = new double[rounds.length][SAMPLES + 1];
        for (int sample = 0; sample <= SAMPLES; sample++) {
            for (int which = 0; which < rounds.length; which++) {
                long start = System.nanoTime();
                long count = 0;
                for (; secondsSince(start) < SAMPLE_SECONDS; count++) {
                    rounds[which].run();
                }
                rates[which][sample] = count * nodes / secondsSince(start);
            }
        }
        return Arrays.stream(rates)
                .mapToDouble(samples -> Arrays.stream(samples).skip(1).sorted().toArray()[SAMPLES / 2])
                .toArray();
    }

    private static double secondsSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e9;
    }
}
