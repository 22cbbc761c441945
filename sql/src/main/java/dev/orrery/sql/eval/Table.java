package dev.orrery.sql.eval;

import dev.orrery.sql.Value;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What a subquery finished to. It is immutable, and builds an index when it is first searched by some columns. */
public final class Table {
    private static final int INDEX_STEPS_PER_ROW = 64;
    private static final int INDEX_STEPS_PER_BYTE = 6;

    /** {@code samples} has a row for each type that the first of the columns holds. */
    private record Index(Map<Integer, List<Value[]>> buckets, List<Value[]> samples, long steps) {}

    private final List<Value[]> rows;
    private final List<Value[]> fallback;
    private final Map<List<Integer>, Index> indexes = new ConcurrentHashMap<>();

    /** {@code fallback} is what a key with no rows of its own has: for an aggregate, its result over nothing. */
    public Table(List<Value[]> rows, List<Value[]> fallback) {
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
        int hash = 0;
        for (Value key : keys) {
            context.spend(INDEX_STEPS_PER_ROW + (long) INDEX_STEPS_PER_BYTE * key.sizeBytes());
            if (key.isNull()) {
                return List.of();
            }
            hash = 31 * hash + Comparisons.hash(key);
        }
        return index(columns, context).buckets.getOrDefault(hash, List.of());
    }

    /** A row for each type that the first of the columns holds, NULL among them. */
    List<Value[]> samples(List<Integer> columns, Context context) {
        return index(columns, context).samples;
    }

    /** Every evaluation pays for an index, built or not, so that a query passes or fails alike on every host. */
    private Index index(List<Integer> columns, Context context) {
        Index index = indexes.computeIfAbsent(columns, this::build);
        context.spendOnce(index, index.steps);
        return index;
    }

    private Index build(List<Integer> columns) {
        Map<Integer, List<Value[]>> buckets = new HashMap<>(2 * rows.size());
        Map<Order.Rank, Value[]> samples = new EnumMap<>(Order.Rank.class);
        long steps = 0;
        for (Value[] row : rows) {
            int hash = 0;
            for (int column : columns) {
                hash = 31 * hash + Comparisons.hash(row[column]);
                steps += INDEX_STEPS_PER_ROW + (long) INDEX_STEPS_PER_BYTE * row[column].sizeBytes();
            }
            buckets.computeIfAbsent(hash, absent -> new ArrayList<>(1)).add(row);
            samples.putIfAbsent(Order.Rank.of(row[columns.get(0)]), row);
        }
        return new Index(buckets, List.copyOf(samples.values()), steps);
    }
}
