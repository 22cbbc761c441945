package dev.orrery.sql.fold;

import dev.orrery.base.MemoryMeter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Performs one {@link SortedLists#merge} by recursive halving. Each step links equal items into a chain behind the
 * first of them, and drops items beyond the limit. So lists that share their keys cost one comparison per item, and a
 * top-n costs only n items per step.
 */
final class Merger<T> {
    private final Comparator<T> order;
    private final @Nullable Function<List<T>, T> combine;
    private final int limit;
    private final List<T> items;
    /** Where each list begins among the items, and then where the last ends. */
    private final int[] starts;
    /**
     * For each merged range of lists, starting at its first item's position: the first item of each chain, in order.
     */
    private final int[] heads;

    private final int[] scratch;
    /** For each item, the next in its chain, or 0, since the first item follows none. */
    private final int[] next;
    /** For each item that heads a chain, the last in it. */
    private final int[] last;

    Merger(List<List<T>> runs, Comparator<T> order, @Nullable Function<List<T>, T> combine, long limit) {
        this.order = order;
        this.combine = combine;
        this.limit = (int) Math.min(limit, Integer.MAX_VALUE);
        starts = new int[runs.size() + 1];
        for (int i = 0; i < runs.size(); i++) {
            starts[i + 1] = starts[i] + runs.get(i).size();
        }
        int size = starts[runs.size()];
        MemoryMeter.expect((long) MemoryMeter.OBJECT_BYTES * size);
        items = new ArrayList<>(size);
        for (List<T> run : runs) {
            for (int i = 0; i < run.size(); i++) {
                items.add(run.get(i));
            }
        }
        heads = new int[size];
        Arrays.setAll(heads, item -> item);
        scratch = new int[size];
        next = new int[size];
        last = heads.clone();
    }

    List<T> merged() {
        int count = items.isEmpty() ? 0 : merge(0, starts.length - 1);
        List<T> merged = new ArrayList<>(count);
        List<T> tied = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int item = heads[i];
            if (combine == null || next[item] == 0) {
                merged.add(items.get(item));
            } else {
                tied.clear();
                do {
                    tied.add(items.get(item));
                    item = next[item];
                } while (item != 0);
                merged.add(combine.apply(tied));
            }
        }
        return merged;
    }

    /** Merges the lists from {@code from} up to {@code to}, and gives the number of heads. */
    private int merge(int from, int to) {
        if (to - from == 1) {
            return Math.min(limit, starts[to] - starts[from]);
        }
        int middle = (from + to) >>> 1;
        int leftEnd = starts[from] + merge(from, middle);
        int rightEnd = starts[middle] + merge(middle, to);
        return join(starts[from], leftEnd, starts[middle], rightEnd);
    }

    private int join(int start, int leftEnd, int rightStart, int rightEnd) {
        boolean inOrder =
                leftEnd - start > 1 && rightStart < rightEnd && compare(heads[leftEnd - 1], heads[rightStart]) <= 0;
        int left = inOrder ? leftEnd - 1 : start;
        int right = rightStart;
        int out = left;
        System.arraycopy(heads, left, scratch, left, leftEnd - left);
        while (left < leftEnd && out - start < limit) {
            int step = right == rightEnd ? -1 : compare(scratch[left], heads[right]);
            if (step == 0 && combine != null) {
                next[last[scratch[left]]] = heads[right];
                last[scratch[left]] = last[heads[right++]];
            }
            heads[out++] = step <= 0 ? scratch[left++] : heads[right++];
        }
        int rest = Math.min(rightEnd - right, limit - (out - start));
        System.arraycopy(heads, right, heads, out, rest);
        return out + rest - start;
    }

    private int compare(int one, int other) {
        return order.compare(items.get(one), items.get(other));
    }
}
