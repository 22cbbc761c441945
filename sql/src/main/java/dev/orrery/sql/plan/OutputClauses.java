package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.base.MemoryMeter;
import dev.orrery.sql.Result;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.Eval;
import dev.orrery.sql.eval.Order;
import dev.orrery.sql.fold.Tuples;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The clauses that apply only to the whole answer: HAVING, the SELECT list, DISTINCT, ORDER BY and LIMIT. */
record OutputClauses(
        List<Column> columns, Eval having, List<Sort> sorts, boolean distinct, Page page, boolean withEmptyGroup) {
    private static final List<String> LEADING_COLUMNS = List.of("name", "zone");
    private static final int CELL_STEPS = 2;

    /** A SELECT item. If it is a star, {@code excluded} is not null and its value is an object to spread. A
     * {@code key} helps to tell the rows apart. */
    record Column(String name, Eval eval, @Nullable Set<String> excluded, boolean key) {}

    record Sort(String description, Eval eval, boolean descending, boolean nullsFirst) {}

    record Page(long offset, long limit) {}

    /** An output row, with the values that it sorts by. */
    record Row(Value[] cells, Value[] sortValues) {}

    /** The output for the context's row, or null if HAVING drops it. */
    @Nullable
    Row evaluate(Context context) {
        if (having.in(context) != Value.Bool.TRUE) {
            return null;
        }
        context.spend((long) CELL_STEPS * (columns.size() + sorts.size()));
        MemoryMeter.charge(MemoryMeter.OBJECT_BYTES * (4L + columns.size() + sorts.size()));
        Row row = new Row(new Value[columns.size()], new Value[sorts.size()]);
        for (int i = 0; i < columns.size(); i++) {
            row.cells[i] = context.spendOn(columns.get(i).eval.in(context));
        }
        for (int i = 0; i < sorts.size(); i++) {
            row.sortValues[i] = context.spendOn(sorts.get(i).eval.in(context));
        }
        return row;
    }

    /** Sorts the rows, which keep their order where they tie, and gives those of the page. */
    List<Value[]> arrange(List<Row> rows, Collection<String> warnings, Context context) {
        for (Row row : rows) {
            for (Value value : row.sortValues) {
                context.spendOnSorting(value, rows.size());
            }
            for (int i = 0; distinct && i < row.cells.length; i++) {
                context.spendOnSorting(row.cells[i], rows.size());
            }
        }
        List<Tuples.Key> keys = new ArrayList<>();
        for (Sort sort : sorts) {
            int field = keys.size();
            keys.add(new Tuples.Key(field, sort.descending, sort.nullsFirst));
            List<String> types = rows.stream()
                    .map(row -> Order.Rank.of(row.sortValues[field]))
                    .filter(rank -> rank != Order.Rank.NULL)
                    .distinct()
                    .sorted()
                    .map(Order.Rank::noun)
                    .toList();
            if (types.size() > 1) {
                warnings.add(sort.description + " has mixed types, so ORDER BY puts " + String.join(" before ", types));
            }
        }
        if (!keys.isEmpty()) {
            rows.sort((left, right) -> Tuples.byKeys(keys, left.sortValues, right.sortValues));
        }
        Set<Value[]> seen = new TreeSet<>(Tuples::byIdentity);
        List<Value[]> kept = new ArrayList<>();
        for (Row row : rows) {
            if (!distinct || seen.add(row.cells)) {
                kept.add(row.cells);
            }
        }
        int from = (int) Math.min(page.offset, kept.size());
        return kept.subList(from, from + (int) Math.min(page.limit, kept.size() - from));
    }

    /** The answer, with each star spread into the columns that its rows have. */
    Result result(List<Value[]> rows, Collection<String> warnings, boolean settling, Context context) {
        List<String> names = new ArrayList<>();
        List<List<Value>> table = new ArrayList<>();
        for (int row = 0; row < rows.size(); row++) {
            table.add(new ArrayList<>());
        }
        for (int i = 0; i < columns.size(); i++) {
            Set<String> excluded = columns.get(i).excluded;
            for (String name : excluded == null ? List.of(columns.get(i).name) : spread(rows, i, excluded)) {
                names.add(name);
                context.spend((long) CELL_STEPS * rows.size());
                MemoryMeter.charge((long) Long.BYTES * rows.size());
                for (int row = 0; row < rows.size(); row++) {
                    Value cell = rows.get(row)[i];
                    table.get(row).add(excluded == null ? cell : fields(cell).getOrDefault(name, Value.NULL));
                }
            }
        }
        return new Result(names, table, List.copyOf(warnings), settling);
    }

    private static Set<String> spread(List<Value[]> rows, int column, Set<String> excluded) {
        Set<String> attributes = new TreeSet<>();
        for (Value[] row : rows) {
            attributes.addAll(fields(row[column]).keySet());
        }
        Set<String> names = new LinkedHashSet<>(LEADING_COLUMNS);
        names.addAll(attributes);
        names.removeAll(excluded);
        return names;
    }

    static Map<String, Value> fields(Value star) {
        return star instanceof Value.Obj object ? object.fields() : Map.of();
    }
}
