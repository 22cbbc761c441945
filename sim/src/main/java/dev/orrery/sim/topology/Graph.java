package dev.orrery.sim.topology;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** What GML, GraphML and NetJSON have in common: nodes and links, each a set of attributes found at some line. */
final class Graph {
    /** The attributes that can give a link's length, the first that is present being used. */
    static final List<String> LENGTHS = List.of("length", "distance", "cost", "weight");

    private static final Pattern NUMBER = Pattern.compile("[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]+)?");

    private final List<Item> nodes = new ArrayList<>();
    private final List<Item> links = new ArrayList<>();

    record Item(long line, Map<String, String> attributes) {
        /** Of attributes with one name, whatever its letter case, the first counts. */
        void put(String name, String value) {
            attributes.putIfAbsent(name.toLowerCase(Locale.ROOT), value);
        }

        String require(String kind, String name) {
            String value = attributes.get(name);
            if (value == null || value.isBlank()) {
                throw TopologyException.at(line, "this " + kind + " has no " + name);
            }
            return value;
        }

        Optional<String> first(List<String> names) {
            return names.stream()
                    .map(attributes::get)
                    .filter(Objects::nonNull)
                    .map(String::strip)
                    .findFirst();
        }

        /** A coordinate only says where to draw the node, so one that is no number counts as unknown. */
        double coordinate(String... names) {
            return first(List.of(names))
                    .filter(Graph::isNumber)
                    .map(Double::valueOf)
                    .orElse(Double.NaN);
        }
    }

    Item addNode(long line) {
        return add(nodes, line);
    }

    Item addLink(long line) {
        return add(links, line);
    }

    private static Item add(List<Item> items, long line) {
        Item item = new Item(line, new HashMap<>());
        items.add(item);
        return item;
    }

    Topology toTopology() {
        TopologyBuilder builder = Topology.builder();
        for (Item node : nodes) {
            String id = node.require("node", "id");
            requireNew(builder, id, node.line());
            double latitude = node.coordinate("latitude", "lat");
            if (Double.isNaN(latitude)) {
                builder.place(id, node.coordinate("x"), node.coordinate("y"));
            } else {
                builder.placeOnEarth(id, node.coordinate("longitude", "lon", "lng"), latitude);
            }
            node.first(List.of("label", "name")).ifPresent(label -> builder.label(id, label));
        }
        for (Item link : links) {
            double length =
                    link.first(LENGTHS).map(text -> length(text, link.line())).orElse(1.0);
            builder.link(end(link, "source", builder), end(link, "target", builder), length);
        }
        return builder.build();
    }

    private static String end(Item link, String which, TopologyBuilder builder) {
        String id = link.require("link", which);
        if (!builder.has(id)) {
            throw TopologyException.at(
                    link.line(),
                    "this link's " + which + ", " + TopologyException.quote(id) + ", is not among the nodes");
        }
        return id;
    }

    static void requireNew(TopologyBuilder builder, String id, long line) {
        if (builder.has(id)) {
            throw TopologyException.at(line, "a second node has the id " + TopologyException.quote(id));
        }
    }

    static boolean isNumber(String text) {
        return text.length() < 400 && NUMBER.matcher(text).matches() && Double.isFinite(Double.parseDouble(text));
    }

    static double length(String text, long line) {
        if (!isNumber(text) || Double.parseDouble(text) <= 0) {
            throw TopologyException.at(
                    line, "a link's length must be a number above zero, but is " + TopologyException.quote(text));
        }
        return Double.parseDouble(text);
    }
}
