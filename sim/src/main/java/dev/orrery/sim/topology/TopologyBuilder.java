package dev.orrery.sim.topology;

import dev.orrery.fields.NodeId;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/** Builds a {@link Topology}. Ids compare as numbers if every name is an integer, and otherwise as text. */
public final class TopologyBuilder {
    static final int MAX_NODES = 5_000_000;
    static final Pattern INTEGER = Pattern.compile("[-+]?[0-9]{1,100}");

    private final Map<String, Integer> nodes = new LinkedHashMap<>();
    private final Map<Integer, String> labels = new HashMap<>();
    private final ArcsBuilder arcs = new ArcsBuilder();
    private double[] x = {};
    private double[] y = {};
    private double range;

    TopologyBuilder() {}

    /** Adds a node, unless there is one of this name, and returns its number. */
    public int node(String name) {
        Integer known = nodes.get(name);
        if (known != null) {
            return known;
        }
        int node = nodes.size();
        if (node == MAX_NODES) {
            throw new TopologyException("the network has more than " + MAX_NODES + " nodes, which is the limit");
        }
        if (node == x.length) {
            x = Arrays.copyOf(x, 2 * node + 16);
            y = Arrays.copyOf(y, x.length);
        }
        x[node] = Double.NaN;
        y[node] = Double.NaN;
        nodes.put(name, node);
        return node;
    }

    /** Links two nodes, adding them if need be. A self-loop is dropped, and of parallel links the shortest is kept. */
    public TopologyBuilder link(String one, String other, double length) {
        if (!(length > 0 && Double.isFinite(length))) {
            throw new TopologyException("a link's length must be above zero, but is " + length);
        }
        arcs.add(node(one), node(other), length);
        return this;
    }

    /** Says where to draw a node, adding it if need be. */
    public TopologyBuilder place(String name, double atX, double atY) {
        int node = node(name);
        x[node] = atX;
        y[node] = atY;
        return this;
    }

    /** Places a node on a map, in Mercator's projection. */
    void placeOnEarth(String name, double longitude, double latitude) {
        double radians = Math.toRadians(Math.max(-85, Math.min(85, latitude)));
        place(name, longitude, Math.toDegrees(Math.log(Math.tan(Math.PI / 4 + radians / 2))));
    }

    void label(String name, String label) {
        labels.put(node(name), label);
    }

    boolean has(String name) {
        return nodes.containsKey(name);
    }

    /** Links the nodes that are within {@code radius} of each other in the plane. All must have been placed. */
    TopologyBuilder linkWithin(double radius) {
        int size = nodes.size();
        range = radius;
        return linkWithin(new Proximity(Arrays.copyOf(x, size), Arrays.copyOf(y, size), new double[size], radius));
    }

    TopologyBuilder linkWithin(Proximity proximity) {
        proximity.link(arcs);
        return this;
    }

    public Topology build() {
        int size = nodes.size();
        if (size == 0) {
            throw new TopologyException("the network has no nodes");
        }
        Topology.Places places =
                new Topology.Places(Arrays.copyOf(x, size), Arrays.copyOf(y, size), range, Map.copyOf(labels));
        return new Topology(ids(), arcs.build(size), places);
    }

    private NodeId[] ids() {
        Set<String> names = nodes.keySet();
        if (!names.stream().allMatch(INTEGER.asMatchPredicate())) {
            return names.stream().map(NodeId::of).toArray(NodeId[]::new);
        }
        if (names.stream().allMatch(name -> name.length() <= 18)) {
            return names.stream()
                    .map(name -> new NodeId(Long.parseLong(name), name))
                    .toArray(NodeId[]::new);
        }
        List<BigInteger> sorted =
                names.stream().map(BigInteger::new).distinct().sorted().toList();
        return names.stream()
                .map(name -> new NodeId(Collections.binarySearch(sorted, new BigInteger(name)), name))
                .toArray(NodeId[]::new);
    }
}
