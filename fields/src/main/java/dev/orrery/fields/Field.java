package dev.orrery.fields;

import static java.util.Objects.requireNonNull;

import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/**
 * The values that neighbours last gave under one name. It leaves out this node, and neighbours that did not reach the
 * same name on the same branch. It is good for the round, and the branch, in which it was made.
 */
public final class Field<T> implements Iterable<Neighbor<T>> {
    private final Round round;
    private final Site site;
    private final Inbox madeIn;

    Field(Round round, Site site, Inbox madeIn) {
        this.round = round;
        this.site = site;
        this.madeIn = madeIn;
    }

    /** The least of {@code measure} over the neighbours, or infinity if there are none. */
    public double min(ToDoubleFunction<? super Neighbor<T>> measure) {
        double least = Double.POSITIVE_INFINITY;
        for (Neighbor<T> neighbor : this) {
            least = Math.min(least, measure.applyAsDouble(neighbor));
        }
        return least;
    }

    /** The greatest of {@code measure} over the neighbours, or minus infinity if there are none. */
    public double max(ToDoubleFunction<? super Neighbor<T>> measure) {
        return -min(neighbor -> -measure.applyAsDouble(neighbor));
    }

    public double sum(ToDoubleFunction<? super Neighbor<T>> measure) {
        double total = 0;
        for (Neighbor<T> neighbor : this) {
            total += measure.applyAsDouble(neighbor);
        }
        return total;
    }

    public int count(Predicate<? super Neighbor<T>> test) {
        return (int) sum(neighbor -> test.test(neighbor) ? 1 : 0);
    }

    public boolean any(Predicate<? super Neighbor<T>> test) {
        return count(test) > 0;
    }

    public int size() {
        return count(neighbor -> true);
    }

    /** Folds each neighbour in turn into {@code start}. */
    public <A> A fold(A start, BiFunction<A, ? super Neighbor<T>, A> step) {
        A result = start;
        for (Neighbor<T> neighbor : this) {
            result = step.apply(result, neighbor);
        }
        return result;
    }

    /** One neighbour's value, if it is in the field. */
    public Optional<T> valueOf(NodeId id) {
        for (Neighbor<T> neighbor : this) {
            if (neighbor.id().compareTo(id) == 0) {
                return Optional.of(neighbor.value());
            }
        }
        return Optional.empty();
    }

    @Override
    public Iterator<Neighbor<T>> iterator() {
        return new Cursor<>(round.domainFor(site, madeIn), site.slot);
    }

    /** Kept small so that the JIT compiler inlines it, and allocates neither it nor the neighbours that it yields. */
    private static final class Cursor<T> implements Iterator<Neighbor<T>> {
        private final Inbox inbox;
        private final int slot;
        private int position;

        Cursor(Inbox inbox, int slot) {
            this.inbox = inbox;
            this.slot = slot;
        }

        @Override
        public boolean hasNext() {
            while (position < inbox.size()) {
                if (inbox.export(position).at(slot) != null) {
                    return true;
                }
                position++;
            }
            return false;
        }

        @Override
        @SuppressWarnings("unchecked") // One piece of code fills a site, on every node.
        public Neighbor<T> next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            int index = position++;
            Export export = inbox.export(index);
            T value = (T) requireNonNull(export.at(slot));
            return new Neighbor<>(export.sender(), value, inbox.length(index), inbox.lagSeconds(index));
        }
    }
}
