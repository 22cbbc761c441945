package dev.orrery.sim.rounds;

import dev.orrery.sim.topology.Topology;
import dev.orrery.sim.topology.TopologyBuilder;
import java.util.List;
import java.util.function.UnaryOperator;

/** Lends the round simulator's {@link Scrambler} to tests in other packages. */
public final class Scrambling {
    private Scrambling() {}

    /** Makes up numbers up to the magnitude, the given names, and ghosts that beat them. */
    public static UnaryOperator<Object> of(List<String> names, double magnitude, long seed) {
        TopologyBuilder nodes = Topology.builder();
        names.forEach(nodes::node);
        return new Scrambler(nodes.build(), magnitude, seed)::scramble;
    }
}
