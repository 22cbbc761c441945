package dev.orrery.sim.elect;

import dev.orrery.sim.topology.Topology;
import dev.orrery.sim.topology.TopologyBuilder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Seeded networks of many shapes. */
final class Networks {
    private Networks() {}

    /** A random tree of nodes 1 to n, long or bushy, with some more links; lengths are all 1, or from 1 to 3. */
    static Topology connected(long seed, int maxNodes) {
        SplittableRandom random = new SplittableRandom(seed);
        int size = random.nextInt(2, maxNodes + 1);
        List<String> names = new ArrayList<>(
                IntStream.rangeClosed(1, size).mapToObj(Integer::toString).toList());
        Collections.shuffle(names, new Random(random.nextLong()));
        int reach = 1 + random.nextInt(4);
        double spread = random.nextInt(2) * 2;
        TopologyBuilder builder = Topology.builder();
        for (int node = 1; node < size; node++) {
            builder.link(
                    names.get(node),
                    names.get(Math.max(0, node - 1 - random.nextInt(reach))),
                    1 + spread * random.nextDouble());
        }
        for (int extra = random.nextInt(4); extra > 0; extra--) {
            builder.link(
                    names.get(random.nextInt(size)), names.get(random.nextInt(size)), 1 + spread * random.nextDouble());
        }
        return builder.build();
    }
}
