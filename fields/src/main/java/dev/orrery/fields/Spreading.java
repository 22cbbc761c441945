package dev.orrery.fields;

import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;

/** The G blocks, which spread information outward from sources. */
public final class Spreading {
    private static final double FAR = Double.POSITIVE_INFINITY;

    private Spreading() {}

    /** The distance along links to the nearest source. See {@link #routeTo}. */
    public static double distanceTo(Round round, String name, boolean source) {
        return routeTo(round, name, source).distance();
    }

    /**
     * The shortest way along links to the nearest source, by adaptive Bellman-Ford; of equal ways, the one through the
     * smallest id. Estimates that are too high are put right at a hop a round. Those that are too low, as when a source
     * goes, may climb by as little as the shortest link a round.
     */
    public static Route routeTo(Round round, String name, boolean source) {
        return routeTo(round, name, source, Neighbor::length);
    }

    /** The same, with another measure of a link than its length: {@code link -> 1} counts hops. */
    public static Route routeTo(Round round, String name, boolean source, ToDoubleFunction<Neighbor<?>> metric) {
        Route unknown = new Route(FAR, round.self());
        return round.<Route, Double>share(
                name,
                unknown,
                Route::distance,
                (last, distances) -> source ? new Route(0, round.self()) : shortest(round.self(), distances, metric));
    }

    private static Route shortest(NodeId self, Field<Double> distances, ToDoubleFunction<Neighbor<?>> metric) {
        double least = FAR;
        NodeId next = self;
        for (Neighbor<Double> neighbor : distances) {
            // From far below zero, a corrupt estimate would never climb back.
            double through = Math.max(0, neighbor.value()) + metric.applyAsDouble(neighbor);
            if (isShorter(through, neighbor.id(), least, next)) {
                least = through;
                next = neighbor.id();
            }
        }
        return new Route(least, next);
    }

    /**
     * Like {@link #routeTo}, but of the ways that have at most {@code maxHops} links. An estimate that is too low gains a
     * hop each round, so it is gone within that many, however much the lengths differ. With the number of nodes for a
     * limit, no shortest way is left out.
     */
    public static Route routeWithin(
            Round round, String name, boolean source, ToDoubleFunction<Neighbor<?>> metric, int maxHops) {
        Way none = new Way(new Route(FAR, round.self()), 0);
        Way found = round.<Way, Reach>share(name, none, Way::reach, (last, reaches) -> {
            if (source) {
                return new Way(new Route(0, round.self()), 0);
            }
            Way best = none;
            for (Neighbor<Reach> neighbor : reaches) {
                Reach reach = neighbor.value();
                double through = reach.distance() + metric.applyAsDouble(neighbor);
                if (reach.hops() < maxHops
                        && isShorter(through, neighbor.id(), best.route.distance(), best.route.next())) {
                    best = new Way(new Route(through, neighbor.id()), Math.max(0, reach.hops()) + 1);
                }
            }
            return best;
        });
        return found.route();
    }

    private static boolean isShorter(double distance, NodeId through, double least, NodeId next) {
        return distance < least || (distance == least && least < FAR && through.compareTo(next) < 0);
    }

    /**
     * The distance to the nearest source, by constraint and restoring force (Beal, Bachrach, Vickery and Tobenkin,
     * 2008). An estimate that no neighbour supports rises at a set speed, however short the links are. It overshoots
     * briefly, and noisy lengths keep setting it off.
     *
     * @param risePerSecond a few typical link lengths a period works well
     */
    public static double risingDistanceTo(Round round, String name, boolean source, double risePerSecond) {
        if (!(risePerSecond > 0)) {
            throw new IllegalArgumentException("risePerSecond must be above zero, but is " + risePerSecond);
        }
        Rising estimate = round.share(name, new Rising(FAR, false), (own, neighbors) -> {
            if (source) {
                return new Rising(0, false);
            }
            // A neighbour's support may be an echo of our own estimate: discount what we have risen since.
            double speed = own.rising() ? risePerSecond : 0;
            double supported = neighbors.min(neighbor -> {
                double through = neighbor.value().distance() + neighbor.length();
                double risen = speed * (neighbor.lagSeconds() + round.elapsedSeconds());
                return through + risen <= own.distance() ? through : FAR;
            });
            return supported < FAR || own.distance() == FAR
                    ? new Rising(supported, false)
                    : new Rising(Math.max(0, own.distance()) + risePerSecond * round.elapsedSeconds(), true);
        });
        return estimate.distance();
    }

    /** The {@code value} of the source at the end of {@code route}, or the node's own while it knows no source. */
    public static <T> T broadcast(Round round, String name, Route route, T value) {
        return broadcast(round, name, route, value, UnaryOperator.identity());
    }

    /** The same, but each node, the source included, puts the value through {@code filter} before it passes it on. */
    public static <T> T broadcast(Round round, String name, Route route, T value, UnaryOperator<T> filter) {
        boolean atEnd = route.next().compareTo(round.self()) == 0;
        return round.share(
                name,
                value,
                (last, values) -> filter.apply(
                        atEnd ? value : values.valueOf(route.next()).orElse(last)));
    }

    /** The {@code value} of the nearest source. */
    public static <T> T broadcast(Round round, String name, boolean source, T value) {
        return round.scope(name, () -> broadcast(round, "value", routeTo(round, "route", source), value));
    }

    record Rising(double distance, boolean rising) {}

    record Reach(double distance, int hops) {}

    private record Way(Route route, int hops) {
        Reach reach() {
            return new Reach(route.distance(), hops);
        }
    }
}
