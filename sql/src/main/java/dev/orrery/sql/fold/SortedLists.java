package dev.orrery.sql.fold;

import dev.orrery.base.MalformedException;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Sorted lists, the shape of every partial result that grows. */
public final class SortedLists {
    private SortedLists() {}

    /**
     * Merges sorted lists, up to {@code limit} items. Items that tie are combined, in the order of their lists,
     * and then none may tie within one list.
     *
     * @param combine joins two or more tied items, or is null to keep them all
     */
    public static <T> List<T> merge(
            List<List<T>> runs, Comparator<T> order, @Nullable Function<List<T>, T> combine, long limit) {
        return new Merger<>(runs, order, combine, limit).merged();
    }

    /** Refuses a list that {@link #merge} could not have made. */
    public static <T> List<T> checked(List<T> run, Comparator<T> order, boolean distinct, long limit) {
        if (run.size() > limit) {
            throw new MalformedException("a list is longer than its limit");
        }
        for (int i = 1; i < run.size(); i++) {
            int step = order.compare(run.get(i - 1), run.get(i));
            if (step > 0 || (step == 0 && distinct)) {
                throw new MalformedException("a list is out of order");
            }
        }
        return run;
    }
}
