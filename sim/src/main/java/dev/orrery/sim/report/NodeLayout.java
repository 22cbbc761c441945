package dev.orrery.sim.report;

import dev.orrery.sim.topology.Topology;
import dev.orrery.sim.topology.TopologySearch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Where to draw each node: where the network says, or else so that distances on the page follow distances in hops. */
record NodeLayout(double[] x, double[] y) {
    private static final int MAX_PAIRS = 1_000_000;
    private static final int SWEEPS = 20;

    static NodeLayout of(Topology topology) {
        int size = topology.size();
        NodeLayout layout = new NodeLayout(
                IntStream.range(0, size).mapToDouble(topology::x).toArray(),
                IntStream.range(0, size).mapToDouble(topology::y).toArray());
        int[] placed = IntStream.range(0, size).filter(layout::isPlaced).toArray();
        if (2 * placed.length <= size
                || Arrays.stream(placed).allMatch(node -> layout.distance(node, placed[0]) == 0)) {
            layout.arrange(topology);
            layout.layFlat();
        } else if (placed.length < size) {
            layout.fillIn(topology, placed);
        }
        return layout;
    }

    private boolean isPlaced(int node) {
        return Double.isFinite(x[node]) && Double.isFinite(y[node]);
    }

    private double distance(int one, int other) {
        double dx = x[one] - x[other];
        double dy = y[one] - y[other];
        return Math.sqrt(dx * dx + dy * dy);
    }

    /** Puts each node without a place beside a neighbour that has one. */
    private void fillIn(Topology topology, int[] placed) {
        double step = Arrays.stream(placed)
                        .mapToDouble(node -> distance(node, placed[0]))
                        .max()
                        .orElseThrow()
                / 30;
        TopologySearch search = new TopologySearch(topology, (from, to) -> !isPlaced(to));
        Arrays.stream(placed).forEach(search::spreadFrom);
        SplittableRandom random = new SplittableRandom(1);
        IntStream.range(0, x.length)
                .filter(node -> !isPlaced(node))
                .boxed()
                .sorted(Comparator.comparingInt(search::hops))
                .toList()
                .forEach(node -> {
                    int beside = search.hops(node) < 0 ? placed[0] : search.parent(node);
                    double angle = random.nextDouble(2 * Math.PI);
                    x[node] = x[beside] + step * Math.cos(angle);
                    y[node] = y[beside] + step * Math.sin(angle);
                });
    }

    /** Stress minimization by stochastic gradient descent (Zheng, Pawar and Goodman, 2018), against a set of pivots. */
    private void arrange(Topology topology) {
        int size = x.length;
        Random random = new Random(1);
        List<Integer> nodes = new ArrayList<>(IntStream.range(0, size).boxed().toList());
        Collections.shuffle(nodes, random);
        List<TopologySearch> searches = new ArrayList<>();
        for (int pivot : nodes.subList(0, Math.min(size, Math.max(8, MAX_PAIRS / size)))) {
            searches.add(new TopologySearch(topology));
            searches.get(searches.size() - 1).spreadFrom(pivot);
        }
        int widest = searches.stream()
                .flatMapToInt(search -> IntStream.range(0, size).map(search::hops))
                .reduce(1, Math::max);
        Arrays.setAll(x, node -> random.nextDouble());
        Arrays.setAll(y, node -> random.nextDouble());
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            double first = (double) widest * widest;
            double rate = first * Math.pow(0.1 / first, sweep / (SWEEPS - 1.0));
            for (int pivot = 0; pivot < searches.size(); pivot++) {
                for (int node = 0; node < size; node++) {
                    int hops = searches.get(pivot).hops(node);
                    pull(node, nodes.get(pivot), hops < 0 ? widest / 2.0 + 1 : hops, rate);
                }
            }
            for (int node = 0; node < size; node++) {
                for (int arc = topology.firstArc(node); arc < topology.firstArc(node + 1); arc++) {
                    pull(node, topology.target(arc), 1, Math.min(rate, 0.1));
                }
            }
        }
    }

    /** Turns the drawing so that its longest axis runs across the page. */
    private void layFlat() {
        double meanX = Arrays.stream(x).average().orElseThrow();
        double meanY = Arrays.stream(y).average().orElseThrow();
        double mixed = 0;
        double stretch = 0;
        for (int node = 0; node < x.length; node++) {
            x[node] -= meanX;
            y[node] -= meanY;
            mixed += 2 * x[node] * y[node];
            stretch += x[node] * x[node] - y[node] * y[node];
        }
        double angle = Math.atan2(mixed, stretch) / 2;
        for (int node = 0; node < x.length; node++) {
            double across = x[node] * Math.cos(angle) + y[node] * Math.sin(angle);
            y[node] = y[node] * Math.cos(angle) - x[node] * Math.sin(angle);
            x[node] = across;
        }
    }

    private void pull(int one, int other, double wanted, double rate) {
        double distance = distance(one, other);
        if (distance > 0 && wanted > 0) {
            double share = Math.min(1, rate / (wanted * wanted)) * (distance - wanted) / distance / 2;
            double dx = share * (x[one] - x[other]);
            double dy = share * (y[one] - y[other]);
            x[one] -= dx;
            y[one] -= dy;
            x[other] += dx;
            y[other] += dy;
        }
    }
}
