package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.base.MemoryMeter;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A subquery's result. It is immutable, and builds an index the first time that it is searched by some columns. */
public final class SubqueryTable {
    private static final int INDEX_STEPS_PER_ROW = 64;
    private static final int INDEX_STEPS_PER_BYTE = 6;
    private static final long INDEX_BYTES_PER_ROW = 112;

    /**
     * The columns to search by. With {@code timed}, text is indexed by the time that it spells, which is slow to parse.
     */
    private record Search(List<Integer> columns, boolean timed) {}

    /** {@code samples} has a row for each type that the first of the columns holds. */
    private record Index(Map<Integer, List<Value[]>> buckets, List<Value[]> samples, boolean hasTimes, long steps) {}

    private final List<Value[]> rows;
    private final List<Value[]> fallback;
    private final Map<Search, Index> indexes = new ConcurrentHashMap<>();

    /** {@code fallback} is what a key with no rows of its own has: for an aggregate, its result over nothing. */
    public SubqueryTable(List<Value[]> rows, List<Value[]> fallback) {
        this.rows = rows;
        this.fallback = fallback;
    }

    public List<Value[]> rows() {
        return rows;
    }

    public List<Value[]> fallback() {
        return fallback;
    }

    /** Every row whose columns equal the keys, in order, and perhaps some others. */
    public List<Value[]> candidates(List<Integer> columns, Value[] keys, Context context) {
        boolean timed = index(new Search(columns, false), context).hasTimes;
        for (Value key : keys) {
            if (key.isNull()) {
                return List.of();
            }
            timed |= Times.isTime(key);
        }
        int hash = 0;
        for (Value key : keys) {
            context.spend(stepsToHash(key, timed));
            hash = 31 * hash + hash(key, timed);
        }
        return index(new Search(columns, timed), context).buckets.getOrDefault(hash, List.of());
    }

    /** A row for each type that the first of the columns holds, NULL among them. */
    List<Value[]> samples(List<Integer> columns, Context context) {
        return index(new Search(columns, false), context).samples;
    }

    /**
     * Every evaluation is charged for the index, even if it already exists, so that a query passes or fails in the same
     * way on every host.
     */
    private Index index(Search search, Context context) {
        Index index = indexes.computeIfAbsent(search, this::build);
        context.spendOnce(index, index.steps);
        return index;
    }

    private Index build(Search search) {
        MemoryMeter.charge(INDEX_BYTES_PER_ROW * rows.size());
        Map<Integer, List<Value[]>> buckets = new HashMap<>(2 * rows.size());
        Map<Order.Rank, Value[]> samples = new EnumMap<>(Order.Rank.class);
        boolean hasTimes = false;
        long steps = 0;
        for (Value[] row : rows) {
            int hash = 0;
            for (int column : search.columns) {
                hash = 31 * hash + hash(row[column], search.timed);
                hasTimes |= Times.isTime(row[column]);
                steps += stepsToHash(row[column], search.timed);
            }
            buckets.computeIfAbsent(hash, absent -> new ArrayList<>(1)).add(row);
            samples.putIfAbsent(Order.Rank.of(row[search.columns.get(0)]), row);
        }
        return new Index(buckets, List.copyOf(samples.values()), hasTimes, steps);
    }

    private static int hash(Value value, boolean timed) {
        return Comparisons.hash(timed ? Times.read(value) : value);
    }

    private static long stepsToHash(Value value, boolean timed) {
        return INDEX_STEPS_PER_ROW
                + (long) INDEX_STEPS_PER_BYTE * value.sizeBytes()
                + (timed ? Times.stepsToRead(value) : 0);
    }
}
