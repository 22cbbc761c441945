package dev.orrery.fields;

import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * The election of Mo, Beal and Dasgupta, "An Aggregate Computing Approach to Self-Stabilizing Leader Election" (2018):
 * a loop of G, C, G and S blocks in which each leader reaches k times as far as its region is wide. The numbers in
 * comments are the paper's equations. It is slow, above all to give up a lost leader.
 *
 * @param kSuppress a node prefers the best leader within this many pseudodiameters; below 2, several can remain
 * @param kCreate a node leads if there is no better leader within this many
 * @param damped whether the pseudodiameter passes through a T block. As printed it does not, and can cycle for ever.
 * @param ceiling the most that a pseudodiameter can be; see {@link #within}
 */
public record Feedback(double kSuppress, double kCreate, boolean damped, double ceiling) implements Election {
    /** A damped pseudodiameter takes this many periods to fall by the node's longest link. */
    private static final double DAMPING_PERIODS = 8;

    public Feedback {
        if (!(kSuppress > 0 && kCreate >= kSuppress && Double.isFinite(kCreate))) {
            throw new IllegalArgumentException("k to suppress must be above 0 and at most k to create, but they are "
                    + kSuppress + " and " + kCreate);
        }
    }

    public Feedback(double kSuppress, double kCreate, boolean damped) {
        this(kSuppress, kCreate, damped, Double.POSITIVE_INFINITY);
    }

    /**
     * A lost leader's distances climb to k pseudodiameters, and the next leader measures those. So each loss can multiply
     * the pseudodiameter by k, and with it the time to come to rest. A ceiling ends that, and moves no stationary point.
     */
    @Override
    public Feedback within(int diameter) {
        return new Feedback(kSuppress, kCreate, damped, diameter);
    }

    /** A node's variables after a round: its leader, its way to the nearest leader, and that one's pseudodiameter. */
    public record Estimate(NodeId leader, Route route, double pseudodiameter) {}

    @Override
    public NodeId leader(Round round, String name, double priority, Predicate<NodeId> departed) {
        return estimate(round, name, priority, departed).leader();
    }

    /** Runs the election, and shows its workings. */
    public Estimate estimate(Round round, String name, double priority) {
        return estimate(round, name, priority, id -> false);
    }

    private Estimate estimate(Round round, String name, double priority, Predicate<NodeId> departed) {
        NodeId self = round.self();
        return round.repeat(name, new Estimate(self, new Route(0, self), 1), last -> {
            double longest = round.longestLink();
            // The paper starts every pseudodiameter at 1, which is what a node without links gets.
            double link = longest > 0 ? longest : 1;
            Route route = Spreading.routeTo(round, "distance", last.leader().equals(self)); // (2), (3), (6)
            double own = Double.isFinite(route.distance()) ? route.distance() + link : link;
            double reach = Collecting.collect(round, "reach", route, own, Math::max); // (4)
            double fall = link / DAMPING_PERIODS / round.periodSeconds();
            UnaryOperator<Double> damping =
                    heard -> damped ? Timing.decay(round, "damping", heard, fall, ceiling) : Math.min(heard, ceiling);
            double pseudodiameter = Spreading.broadcast(round, "pseudodiameter", route, reach, damping); // (5)
            NodeId leader = Sparse.leaderWithin( // (17) to (22)
                    round,
                    "leader",
                    new Candidate(priority, self),
                    kSuppress * last.pseudodiameter(),
                    kCreate * last.pseudodiameter(),
                    departed);
            return new Estimate(leader, route, pseudodiameter);
        });
    }
}
