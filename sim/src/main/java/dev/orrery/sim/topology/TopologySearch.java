package dev.orrery.sim.topology;

import java.util.Arrays;

/** A breadth-first search that can go on from further starts, each taking the nodes that none before it reached. */
public final class TopologySearch {
    /** Says which links may be crossed. */
    @FunctionalInterface
    public interface Passable {
        boolean test(int from, int to);
    }

    private final Topology topology;
    private final Passable passable;
    private final int[] hops;
    private final int[] parents;
    private final int[] starts;
    private final int[] queue;

    /** One that crosses every link. */
    public TopologySearch(Topology topology) {
        this(topology, (from, to) -> true);
    }

    public TopologySearch(Topology topology, Passable passable) {
        this.topology = topology;
        this.passable = passable;
        hops = new int[topology.size()];
        parents = new int[topology.size()];
        starts = new int[topology.size()];
        queue = new int[topology.size()];
        Arrays.fill(hops, -1);
    }

    /** Spreads from {@code start}, unless it has been reached already, and says whether it did. */
    public boolean spreadFrom(int start) {
        if (hops[start] >= 0) {
            return false;
        }
        hops[start] = 0;
        parents[start] = start;
        queue[0] = start;
        int end = 1;
        for (int head = 0; head < end; head++) {
            int node = queue[head];
            starts[node] = start;
            for (int arc = topology.firstArc(node); arc < topology.firstArc(node + 1); arc++) {
                int next = topology.target(arc);
                if (hops[next] < 0 && passable.test(node, next)) {
                    hops[next] = hops[node] + 1;
                    parents[next] = node;
                    queue[end++] = next;
                }
            }
        }
        return true;
    }

    /** The hops from the start that reached a node, or -1 if none has. */
    public int hops(int node) {
        return hops[node];
    }

    /** The start that reached a node. */
    public int start(int node) {
        return starts[node];
    }

    /** The node from which this one was reached; a start is its own. */
    public int parent(int node) {
        return parents[node];
    }
}
