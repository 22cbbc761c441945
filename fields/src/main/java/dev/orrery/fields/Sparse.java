package dev.orrery.fields;

import java.util.function.Predicate;

/** The S block, which chooses leaders spread through the network. */
public final class Sparse {
    private Sparse() {}

    /**
     * The leader of this node's region. The best node takes all that lie within {@code radius} of it along links, the
     * best of the rest does the same through the rest, and so on. A lost leader is given up when its distance has
     * climbed past the radius, which short links make slow.
     *
     * @param priority higher is better; ties go to the smallest id
     */
    public static NodeId leaderWithin(Round round, String name, double priority, double radius) {
        return leaderWithin(round, name, new Candidate(priority, round.self()), radius, radius, id -> false);
    }

    /** Follows the best leader within {@code near} that beats {@code self}; else the best within {@code far}; else leads. */
    static NodeId leaderWithin(
            Round round, String name, Candidate self, double near, double far, Predicate<NodeId> departed) {
        Claim own = new Claim(self, 0);
        Claim chosen = round.share(name, own, (last, claims) -> {
            Claim best = bestWithin(near, own, claims, departed);
            return far > near && !best.leader().beats(self) ? bestWithin(far, own, claims, departed) : best;
        });
        return chosen.leader().id();
    }

    private static Claim bestWithin(double radius, Claim own, Field<Claim> claims, Predicate<NodeId> departed) {
        Candidate leader = own.leader();
        double distance = 0;
        for (Neighbor<Claim> neighbor : claims) {
            double through = neighbor.value().distance() + neighbor.length();
            if (through <= radius) {
                int order = neighbor.value().leader().compareTo(leader);
                if (order < 0 ? !departed.test(neighbor.value().leader().id()) : order == 0 && through < distance) {
                    leader = neighbor.value().leader();
                    distance = through;
                }
            }
        }
        return new Claim(leader, distance);
    }

    record Claim(Candidate leader, double distance) {
        Claim {
            // No state, however it came about, may take longer to leave a radius than a claim that starts at its
            // leader.
            distance = Math.max(0, distance);
        }
    }
}
