package dev.orrery.fields;

import java.util.function.BiFunction;
import java.util.function.BinaryOperator;

/** The C blocks, which gather information inward to sources. */
public final class Collecting {
    private Collecting() {}

    /**
     * Merges {@code value} over the nodes whose routes pass through this one, itself included; at a source, that is its
     * whole region. Exact once the routes are still. While they change, a node can be missed or counted twice.
     *
     * @param merge associative and commutative
     */
    public static <T> T collect(Round round, String name, Route route, T value, BinaryOperator<T> merge) {
        NodeId self = round.self();
        Upward<T> sent = round.share(name, new Upward<>(self, value), (last, neighbors) -> {
            T total = value;
            for (Neighbor<Upward<T>> neighbor : neighbors) {
                if (neighbor.value().to().compareTo(self) == 0) {
                    total = merge.apply(total, neighbor.value().total());
                }
            }
            return new Upward<>(route.next(), total);
        });
        return sent.total();
    }

    /**
     * Like {@link #collect}, but each node divides its total among all the neighbours that are closer to the source, so
     * one broken link loses only a portion. It takes as many rounds as the longest downhill path has links.
     *
     * @param split one of so many equal portions of a total: {@code (sum, ways) -> sum / ways} for a sum, and
     *     {@code (max, ways) -> max} for a merge that does not mind repeats
     */
    public static <T> T collectMultipath(
            Round round,
            String name,
            double distance,
            T value,
            BinaryOperator<T> merge,
            BiFunction<T, Integer, T> split) {
        Portion<T> alone = new Portion<>(distance, value);
        Gathered<T> gathered = round.<Gathered<T>, Portion<T>>share(
                name, new Gathered<>(value, alone), Gathered::portion, (last, neighbors) -> {
                    T total = value;
                    int closer = 0;
                    for (Neighbor<Portion<T>> neighbor : neighbors) {
                        if (neighbor.value().distance() > distance) {
                            total = merge.apply(total, neighbor.value().amount());
                        } else if (neighbor.value().distance() < distance) {
                            closer++;
                        }
                    }
                    return new Gathered<>(total, new Portion<>(distance, split.apply(total, Math.max(1, closer))));
                });
        return gathered.total();
    }

    record Upward<T>(NodeId to, T total) {}

    record Portion<T>(double distance, T amount) {}

    private record Gathered<T>(T total, Portion<T> portion) {}
}
