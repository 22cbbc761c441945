package dev.orrery.fields;

import java.util.function.Predicate;

/**
 * Makes every node of a connected network name its best node: the one with the highest priority, and of those the
 * smallest id. No election here needs to know the network's size, and each works from any starting state.
 */
public interface Election {
    /**
     * The node that this one now takes for the leader.
     *
     * @param priority this node's claim to lead; it may change
     * @param departed the nodes that are known, by other means, to have gone. They are given up at once.
     */
    NodeId leader(Round round, String name, double priority, Predicate<NodeId> departed);

    /** The leader when only the election itself can tell that a node has gone. */
    default NodeId leader(Round round, String name, double priority) {
        return leader(round, name, priority, id -> false);
    }

    /** The leader when all priorities are equal: the smallest id. */
    default NodeId leader(Round round, String name) {
        return leader(round, name, 0);
    }

    /**
     * The same election for a network in which any two nodes are known to be less than {@code diameter} apart, in hops
     * and in length. The time to recover then depends on that bound, and not on how large a stale value is.
     */
    default Election within(int diameter) {
        return this;
    }

    /** The fastest, and the one to use: the leader counts beats, and is given up when they stop. */
    static Election pulse() {
        return new Pulse();
    }

    /** Mo, Audrito, Dasgupta and Beal, 2022: each leader's reach grows in waves. Once settled, nothing changes. */
    static Election wave() {
        return new Wave(Integer.MAX_VALUE);
    }

    /** Mo, Beal and Dasgupta, 2018, damped, with their k of 2 to suppress and 3 to create. */
    static Feedback feedback() {
        return new Feedback(2, 3, true);
    }
}
