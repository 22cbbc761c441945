package dev.orrery.sim.topology;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Makes networks. Generated nodes are named 1 to N. */
public final class Topologies {
    /** The radio range of a geometric network, in kilometres, unless another is given. */
    public static final double DEFAULT_RANGE = 0.25;

    private static final double NODES_PER_SQUARE_KM = 125;
    private static final Pattern GENERATED =
            Pattern.compile("(geometric|line|ring|grid):(.*)", Pattern.CASE_INSENSITIVE);

    private Topologies() {}

    /**
     * The network that a description names: {@code geometric:N}, {@code line:N}, {@code ring:N}, {@code grid:WxH} or a
     * file.
     *
     * @param radius the radio range, for a geometric network or a file of positions
     */
    public static Topology of(String description, OptionalDouble radius, long seed) throws IOException {
        Matcher generated = GENERATED.matcher(description);
        if (!generated.matches()) {
            return read(Path.of(description), radius);
        }
        String kind = generated.group(1).toLowerCase(Locale.ROOT);
        String size = generated.group(2);
        if (kind.equals("geometric")) {
            return geometric(count(size), radius.orElse(DEFAULT_RANGE), seed);
        }
        if (radius.isPresent()) {
            throw new TopologyException("a " + kind + " has its links already, so a radius does not apply");
        }
        if (!kind.equals("grid")) {
            return kind.equals("line") ? line(count(size)) : ring(count(size));
        }
        String[] sides = size.split("[xX×]", -1);
        if (sides.length != 2) {
            throw new TopologyException("give a grid's width and height, as in grid:20x10");
        }
        return grid(count(sides[0]), count(sides[1]));
    }

    /**
     * Reads GML, GraphML, NetJSON or a list of links; or, given a radius, a list of positions. The content tells which.
     *
     * @throws TopologyException naming the file, the line and the cause
     */
    public static Topology read(Path file, OptionalDouble radius) throws IOException {
        return TopologyFile.read(file, radius);
    }

    /** Nodes at random, 125 to the square kilometre, in a field four times as wide as high: 500 fill 4 by 1 km. */
    public static Topology geometric(int nodes, double range, long seed) {
        requireSize(nodes);
        double height = Math.sqrt(nodes / NODES_PER_SQUARE_KM / 4);
        double linked = Math.min(1, Math.PI * range * range / (4 * height * height));
        if (linked * nodes * nodes / 2 > 1.2 * ArcsBuilder.MAX_LINKS) {
            throw ArcsBuilder.tooMany();
        }
        record Point(int name, double x, double y) {}
        SplittableRandom random = new SplittableRandom(seed);
        TopologyBuilder builder = Topology.builder();
        // Numbering the nodes strip by strip keeps neighbours close in memory.
        IntStream.rangeClosed(1, nodes)
                .mapToObj(name -> new Point(name, random.nextDouble(4 * height), random.nextDouble(height)))
                .sorted(Comparator.<Point>comparingDouble(point -> Math.floor(point.x() / range))
                        .thenComparingDouble(Point::y))
                .forEachOrdered(point -> builder.place(Integer.toString(point.name()), point.x(), point.y()));
        return builder.linkWithin(range).build();
    }

    /** Nodes in the order of their names, with links of length 1. */
    public static Topology line(int nodes) {
        // Folded back and forth, a long line can still be seen.
        int row = nodes <= 20 ? nodes : (int) Math.sqrt(4.0 * nodes);
        return chain(nodes, (builder, node) -> {
                    int along = node % row;
                    int fold = node / row;
                    builder.place(name(node), fold % 2 == 0 ? along : row - 1 - along, -2.0 * fold);
                })
                .build();
    }

    public static Topology ring(int nodes) {
        return chain(nodes, (builder, node) -> {
                    double angle = 2 * Math.PI * node / nodes;
                    builder.place(name(node), Math.sin(angle), Math.cos(angle));
                })
                .link(name(nodes - 1), name(0), 1)
                .build();
    }

    /** Nodes named row by row, each linked to the four beside it. */
    public static Topology grid(int width, int height) {
        requireSize(Math.min(width, height));
        requireSize((long) width * height);
        TopologyBuilder builder = Topology.builder();
        for (int node = 0; node < width * height; node++) {
            int row = node / width;
            builder.place(name(node), node % width, -row);
            if (node % width > 0) {
                builder.link(name(node - 1), name(node), 1);
            }
            if (row > 0) {
                builder.link(name(node - width), name(node), 1);
            }
        }
        return builder.build();
    }

    private static TopologyBuilder chain(int nodes, BiConsumer<TopologyBuilder, Integer> place) {
        requireSize(nodes);
        TopologyBuilder builder = Topology.builder();
        for (int node = 0; node < nodes; node++) {
            place.accept(builder, node);
            builder.link(name(Math.max(0, node - 1)), name(node), 1);
        }
        return builder;
    }

    private static String name(int node) {
        return Integer.toString(node + 1);
    }

    private static int count(String text) {
        if (!text.matches("[0-9]{1,18}")) {
            throw new TopologyException("expected a number of nodes, but found " + TopologyException.quote(text));
        }
        requireSize(Long.parseLong(text));
        return Integer.parseInt(text);
    }

    private static void requireSize(long nodes) {
        if (nodes < 1 || nodes > TopologyBuilder.MAX_NODES) {
            throw new TopologyException("a network has 1 to " + TopologyBuilder.MAX_NODES + " nodes, not " + nodes);
        }
    }
}
