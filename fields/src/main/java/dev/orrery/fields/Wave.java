package dev.orrery.fields;

import java.util.function.Predicate;

/**
 * The election of Mo, Audrito, Dasgupta and Beal, "Near-optimal knowledge-free resilient leader election" (Automatica
 * 146, 2022). A leader claims a radius a little over 1 + √2 times the depth of its region, so it spreads in ever larger
 * waves. A lost leader lingers until its hop count has climbed to its last radius.
 */
final class Wave implements Election {
    private static final double GROWTH = 1 + Math.sqrt(2);

    private final int maxHops;

    Wave(int maxHops) {
        this.maxHops = maxHops;
    }

    /** @param depth the greatest hop count known among the nodes farther out */
    record Front(Candidate leader, int hops, int radius, int depth) {
        Front {
            hops = Math.max(0, hops);
        }

        /** Fewer hops, then a larger radius, as one number: a branch on equal hops is one that a CPU cannot predict. */
        long rank() {
            return ((long) hops << 32) - radius;
        }
    }

    @Override
    public NodeId leader(Round round, String name, double priority, Predicate<NodeId> departed) {
        Candidate self = new Candidate(priority, round.self());
        Front alone = new Front(self, 0, radius(0), 0);
        return round.share(name, alone, (last, fronts) -> next(self, fronts, departed))
                .leader()
                .id();
    }

    @Override
    public Election within(int diameter) {
        return new Wave(diameter);
    }

    private Front next(Candidate self, Field<Front> fronts, Predicate<NodeId> departed) {
        Front best = null;
        for (Neighbor<Front> neighbor : fronts) {
            Front front = neighbor.value();
            if (front.hops() < Math.min(front.radius(), maxHops)
                    && (best == null || precedes(front, best))
                    && !departed.test(front.leader().id())) {
                best = front;
            }
        }
        if (best != null && best.leader().beats(self)) {
            return new Front(best.leader(), best.hops() + 1, best.radius(), depth(best.hops() + 1, fronts));
        }
        int depth = depth(0, fronts);
        return new Front(self, 0, radius(depth), depth);
    }

    private static boolean precedes(Front one, Front other) {
        int order = one.leader().compareTo(other.leader());
        return order == 0 ? one.rank() < other.rank() : order < 0;
    }

    private static int depth(int hops, Field<Front> fronts) {
        int depth = hops;
        for (Neighbor<Front> neighbor : fronts) {
            int theirs = neighbor.value().depth();
            depth = Math.max(depth, neighbor.value().hops() > hops ? theirs : 0);
        }
        return depth;
    }

    private static int radius(int depth) {
        return Math.max(6, (int) (GROWTH * depth + 4.6));
    }
}
