package dev.orrery.sim.elect;

import dev.orrery.sim.topology.Topology;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** How nodes get their priorities. Ties go to the smallest id. */
public enum Priorities {
    /** All equal, so that the smallest id leads. */
    ID,
    /** Drawn from the run's seed. */
    RANDOM,
    /** The number of links. */
    DEGREE;

    double[] assign(Topology topology, long seed) {
        return switch (this) {
            case ID -> new double[topology.size()];
            case RANDOM ->
                new SplittableRandom(seed).split().doubles(topology.size()).toArray();
            case DEGREE ->
                IntStream.range(0, topology.size())
                        .mapToDouble(topology::degree)
                        .toArray();
        };
    }
}
