package dev.orrery.sim.topology;

import java.util.Arrays;

/** Gathers links and sorts them into each node's arcs, dropping self-loops and all but the shortest of parallel links. */
final class ArcsBuilder {
    static final int MAX_LINKS = 50_000_000;

    private int[] ends = new int[32];
    private double[] lengths = new double[16];
    private int count;

    void add(int one, int other, double length) {
        if (one == other) {
            return;
        }
        if (count == MAX_LINKS) {
            throw tooMany();
        }
        if (count == lengths.length) {
            lengths = Arrays.copyOf(lengths, count + count / 2);
            ends = Arrays.copyOf(ends, 2 * lengths.length);
        }
        ends[2 * count] = one;
        ends[2 * count + 1] = other;
        lengths[count++] = length;
    }

    static TopologyException tooMany() {
        return new TopologyException("the network has more than " + MAX_LINKS + " links, which is the limit");
    }

    Topology.Arcs build(int nodes) {
        int[] first = new int[nodes + 1];
        for (int end = 0; end < 2 * count; end++) {
            first[ends[end] + 1]++;
        }
        Arrays.parallelPrefix(first, Integer::sum);
        // Each arc is its target and then its link's number, so that sorting the longs sorts by target.
        long[] arcs = new long[2 * count];
        int[] next = first.clone();
        for (int end = 0; end < 2 * count; end++) {
            arcs[next[ends[end]]++] = (long) ends[end ^ 1] << 32 | (end >> 1);
        }
        int[] targets = new int[arcs.length];
        double[] arcLengths = new double[arcs.length];
        int kept = 0;
        for (int node = 0; node < nodes; node++) {
            int from = first[node];
            first[node] = kept;
            Arrays.sort(arcs, from, next[node]);
            for (int arc = from; arc < next[node]; arc++) {
                int target = (int) (arcs[arc] >> 32);
                double length = lengths[(int) arcs[arc]];
                if (kept > first[node] && targets[kept - 1] == target) {
                    arcLengths[kept - 1] = Math.min(arcLengths[kept - 1], length);
                } else {
                    targets[kept] = target;
                    arcLengths[kept++] = length;
                }
            }
        }
        first[nodes] = kept;
        return kept == targets.length
                ? new Topology.Arcs(first, targets, arcLengths)
                : new Topology.Arcs(first, Arrays.copyOf(targets, kept), Arrays.copyOf(arcLengths, kept));
    }
}
