package dev.orrery.sim.rounds;

import dev.orrery.sim.topology.Topology;
import dev.orrery.sim.topology.TopologySearch;
import java.util.stream.IntStream;

/**
 * Shakes the nodes about their places.
 *
 * <p>Where links come from a radio range, they form and break as the nodes move. The components stay as they were: a
 * spanning tree of each holds however far it is stretched, and no link forms between two. Other networks keep their
 * links, and each link changes as if its own length were the range.
 */
final class Motion {
    private static final double SHORTEST = 1e-6;

    private final Topology places;
    private final Topology reachable;
    private final double mobility;
    private final Chance chance;
    private final TopologySearch forest;
    private final double[] x;
    private final double[] y;

    Motion(Topology places, double mobility, Chance chance) {
        this.places = places;
        this.mobility = mobility;
        this.chance = chance;
        reachable = places.range() > 0 ? places.withRange(places.range() * (1 + 2 * mobility)) : places;
        forest = new TopologySearch(places);
        IntStream.range(0, places.size()).forEach(forest::spreadFrom);
        x = new double[places.size()];
        y = new double[places.size()];
    }

    /** Every link that could ever be up. */
    Topology reachable() {
        return reachable;
    }

    void move(long round) {
        double range = places.range();
        for (int node = 0; node < x.length; node++) {
            double distance = mobility * chance.uniform(node, 2 * round);
            // A point in a disc gives a direction with no trigonometry, whose last bits differ between machines.
            double dx;
            double dy;
            double square;
            long bits = chance.bits(node, 2 * round + 1);
            do {
                dx = (int) bits * 0x1p-31;
                dy = (int) (bits >> 32) * 0x1p-31;
                square = dx * dx + dy * dy;
                bits = new Chance(bits).bits(1, 0);
            } while (square > 1 || square == 0);
            double scale = distance / Math.sqrt(square);
            x[node] = range > 0 ? places.x(node) + range * scale * dx : scale * dx;
            y[node] = range > 0 ? places.y(node) + range * scale * dy : scale * dy;
        }
    }

    /** The present length of an arc of {@link #reachable}. */
    double length(int from, int to, int arc) {
        double range = places.range();
        double dx = x[to] - x[from] + (range > 0 ? 0 : Integer.signum(to - from));
        double dy = y[to] - y[from];
        double distance = Math.sqrt(dx * dx + dy * dy);
        return range > 0 ? Math.max(distance, SHORTEST * range) : Math.max(distance, SHORTEST) * places.length(arc);
    }

    boolean connects(int from, int to, double length) {
        if (places.range() == 0) {
            return true;
        }
        return length <= places.range()
                ? forest.start(from) == forest.start(to)
                : forest.parent(from) == to || forest.parent(to) == from;
    }
}
