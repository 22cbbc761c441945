package dev.orrery.sql.fold;

import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.eval.InvalidValue;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.SortKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the first n tuples in some order. It holds the rows of a query without aggregates. It also implements list,
 * string_agg, arg_min, the top-n forms and every DISTINCT aggregate, which differ only in their order and how they
 * finish.
 */
public final class Ranking implements Fold<List<Value[]>> {
    /**
     * What to keep.
     *
     * @param fields the expressions of a tuple, each once, beginning with the first of those asked for
     */
    public record Shape(List<Expr> fields, List<Tuples.Key> keys, boolean distinct, long limit) {
        /** Unless the tuples are distinct, {@code ties} settles their order, so that it does not depend on how states merged. */
        public static Shape of(
                List<Expr> values, List<SortKey> order, List<SortKey> ties, boolean distinct, long limit) {
            List<SortKey> total = new ArrayList<>(order);
            if (!distinct) {
                total.addAll(ties);
            }
            Map<Expr, Integer> fields = new LinkedHashMap<>();
            for (Expr value : values) {
                fields.putIfAbsent(value, fields.size());
            }
            List<Tuples.Key> keys = new ArrayList<>();
            for (SortKey key : total) {
                Integer known = fields.putIfAbsent(key.expr(), fields.size());
                keys.add(new Tuples.Key(known == null ? fields.size() - 1 : known, key.descending(), key.nullsFirst()));
            }
            return new Shape(List.copyOf(fields.keySet()), List.copyOf(keys), distinct, limit);
        }
    }

    private final Shape shape;
    private final Predicate<Value[]> wanted;
    private final Function<List<Value[]>, Value> result;
    private final Value empty;

    Ranking(Shape shape, Predicate<Value[]> wanted, Function<List<Value[]>, Value> result, Value empty) {
        this.shape = shape;
        this.wanted = wanted;
        this.result = result;
        this.empty = empty;
    }

    /** Keeps every tuple, and finishes as a list of lists. */
    public static Ranking ofRows(Shape shape) {
        return new Ranking(shape, tuple -> true, Ranking::table, new Value.Array(List.of()));
    }

    private static Value table(List<Value[]> tuples) {
        return new Value.Array(tuples.stream()
                .map(tuple -> new Value.Array(Arrays.asList(tuple)))
                .toList());
    }

    @Override
    public @Nullable List<Value[]> lift(Value[] input) {
        return shape.limit > 0 && wanted.test(input) ? List.<Value[]>of(input) : null;
    }

    @Override
    public List<Value[]> merge(List<List<Value[]>> parts) {
        return SortedLists.merge(
                parts,
                this::compare,
                shape.distinct ? tied -> Collections.min(tied, Tuples::byLook) : null,
                shape.limit);
    }

    @Override
    public Value finish(List<Value[]> tuples) {
        return result.apply(tuples);
    }

    @Override
    public Value empty() {
        return empty;
    }

    @Override
    public String holds() {
        String what = (shape.distinct ? "distinct " : "") + (shape.fields.size() == 1 ? "value" : "row");
        String width = shape.fields.size() == 1 ? "" : " of " + shape.fields.size() + " values";
        if (shape.limit == Long.MAX_VALUE) {
            return "every " + what + width;
        }
        return (shape.limit == 1 ? "1 " + what : "up to " + shape.limit + " " + what + "s") + width;
    }

    @Override
    public void write(List<Value[]> tuples, ByteWriter out) {
        out.list(tuples, Tuples::write);
    }

    @Override
    public List<Value[]> read(ByteReader in) {
        List<Value[]> tuples = in.list(tuple -> Tuples.read(tuple, shape.fields.size()));
        try {
            if (tuples.isEmpty() || !tuples.stream().allMatch(wanted)) {
                throw new MalformedException("a list lacks a value");
            }
        } catch (InvalidValue e) {
            throw new MalformedException("a list holds a value of the wrong type");
        }
        return SortedLists.checked(tuples, this::compare, shape.distinct, shape.limit);
    }

    public Shape shape() {
        return shape;
    }

    /**
     * Replaces the last key of sorted tuples with a count of the earlier tuples that have the same other keys. Their order
     * stays the same, and a row that comes or goes no longer changes the numbers of rows that it does not tie with.
     */
    public void numberAmongTies(List<Value[]> tuples) {
        List<Tuples.Key> others = shape.keys.subList(0, shape.keys.size() - 1);
        int field = shape.keys.get(others.size()).field();
        long number = 0;
        for (int i = 0; i < tuples.size(); i++) {
            number = i > 0 && Tuples.byKeys(others, tuples.get(i - 1), tuples.get(i)) == 0 ? number + 1 : 0;
            tuples.get(i)[field] = new Value.Int(number);
        }
    }

    /** The order in which tuples are kept. */
    public int compare(Value[] left, Value[] right) {
        int order = Tuples.byKeys(shape.keys, left, right);
        order = order == 0 ? Tuples.byIdentity(left, right) : order;
        return order == 0 && !shape.distinct ? Tuples.byLook(left, right) : order;
    }
}
