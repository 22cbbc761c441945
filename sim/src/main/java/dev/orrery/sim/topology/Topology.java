package dev.orrery.sim.topology;

import dev.orrery.fields.NodeId;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * An undirected network. Nodes are numbered from 0, apart from their ids. Each link is two <em>arcs</em>, one from each
 * end; a node's arcs run from {@code firstArc(node)} up to {@code firstArc(node + 1)}. Immutable.
 */
public final class Topology {
    private final NodeId[] ids;
    private final Arcs arcs;
    private final Places places;

    /** Each node's arcs, in the order of their targets. */
    record Arcs(int[] first, int[] targets, double[] lengths) {}

    /** Coordinates are NaN where unknown. */
    record Places(double[] x, double[] y, double range, Map<Integer, String> labels) {}

    Topology(NodeId[] ids, Arcs arcs, Places places) {
        this.ids = ids;
        this.arcs = arcs;
        this.places = places;
    }

    public static TopologyBuilder builder() {
        return new TopologyBuilder();
    }

    public int size() {
        return ids.length;
    }

    public int links() {
        return arcs.targets().length / 2;
    }

    public NodeId id(int node) {
        return ids[node];
    }

    /** The number of the node with this name, found by a scan. */
    public int node(String name) {
        return IntStream.range(0, size())
                .filter(node -> ids[node].name().equals(name))
                .findFirst()
                .orElseThrow(() -> new TopologyException("the network has no node " + TopologyException.quote(name)));
    }

    /** What the file calls a node besides its id, or an empty string. */
    public String label(int node) {
        return places.labels().getOrDefault(node, "");
    }

    public int firstArc(int node) {
        return arcs.first()[node];
    }

    public int degree(int node) {
        return firstArc(node + 1) - firstArc(node);
    }

    public int target(int arc) {
        return arcs.targets()[arc];
    }

    public double length(int arc) {
        return arcs.lengths()[arc];
    }

    /** NaN if unknown. */
    public double x(int node) {
        return places.x()[node];
    }

    /** NaN if unknown. */
    public double y(int node) {
        return places.y()[node];
    }

    /** The distance in the plane within which nodes are linked, or 0 if the links were given one by one. */
    public double range() {
        return places.range();
    }

    /** The same nodes in the same places, linked wherever they are within {@code radius}. */
    public Topology withRange(double radius) {
        ArcsBuilder wider = new ArcsBuilder();
        new Proximity(places.x(), places.y(), new double[size()], radius).link(wider);
        return new Topology(ids, wider.build(size()), new Places(places.x(), places.y(), radius, places.labels()));
    }

    public int components() {
        TopologySearch search = new TopologySearch(this);
        return (int) IntStream.range(0, size()).filter(search::spreadFrom).count();
    }
}
