package dev.orrery.sim.topology;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** Finds the pairs of points within a radius of each other, by way of a grid of cells as wide as the radius. */
record Proximity(double[] x, double[] y, double[] z, double radius) {
    /** Nodes in one spot still need a link of some length: this fraction of the radius. */
    private static final double SHORTEST = 1e-6;
    /** So that rounding does not unlink points exactly a radius apart, as 0.1 and 0.4 are at 0.3. */
    private static final double SLACK = 1 + 1e-9;

    Proximity {
        if (!(radius > 0 && Double.isFinite(radius))) {
            throw new TopologyException("the radius must be above zero, but is " + radius);
        }
    }

    private record Cell(long column, long row) implements Comparable<Cell> {
        @Override
        public int compareTo(Cell other) {
            return column == other.column ? Long.compare(row, other.row) : Long.compare(column, other.column);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Cell cell && compareTo(cell) == 0;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(column * 0x9E3779B97F4A7C15L + row);
        }
    }

    void link(ArcsBuilder arcs) {
        double reach = radius * SLACK;
        Map<Cell, Integer> lastInCell = new HashMap<>();
        int[] earlierInCell = new int[x.length];
        for (int node = 0; node < x.length; node++) {
            Cell cell = new Cell((long) Math.floor(x[node] / reach), (long) Math.floor(y[node] / reach));
            for (int around = 0; around < 9; around++) {
                Cell near = new Cell(cell.column() + around % 3 - 1, cell.row() + around / 3 - 1);
                for (int other = lastInCell.getOrDefault(near, -1); other >= 0; other = earlierInCell[other]) {
                    double distance = distance(node, other);
                    if (distance <= reach) {
                        arcs.add(node, other, Math.max(distance, radius * SHORTEST));
                    }
                }
            }
            earlierInCell[node] = Objects.requireNonNullElse(lastInCell.put(cell, node), -1);
        }
    }

    private double distance(int one, int other) {
        double dx = x[one] - x[other];
        double dy = y[one] - y[other];
        double dz = z[one] - z[other];
        return Math.sqrt(dx * dx + dy * dy + dz * dz);
    }
}
