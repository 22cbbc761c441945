package dev.orrery.sql.plan;

import dev.orrery.sql.Value;
import dev.orrery.sql.eval.Compiler;
import dev.orrery.sql.eval.Eval;
import dev.orrery.sql.eval.Sites;
import dev.orrery.sql.fold.Aggregate;
import dev.orrery.sql.fold.Aggregates;
import dev.orrery.sql.fold.Fold;
import dev.orrery.sql.fold.Ranking;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.Select;
import dev.orrery.sql.syntax.SortKey;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Splits a SELECT into what each host evaluates and what is evaluated once at the end.
 *
 * <p>Every query becomes groups of aggregates. One without GROUP BY has a single group, and one without aggregates has
 * a single aggregate, the {@link Ranking} of its rows, so that its LIMIT applies at every merge.
 */
public final class Planner {
    private final SqlText text;
    private final Select select;
    private final Names names;
    private final Sites sites;
    private final RowBinder row;
    private final List<Lifter.Step> steps = new ArrayList<>();
    private final List<Fold<?>> folds = new ArrayList<>();
    private final Map<Expr, Integer> groupSlots = new HashMap<>();
    private int terms;

    private Planner(SqlText text, Select select) {
        this.text = text;
        this.select = select;
        this.names = new Names(text, select.table());
        this.sites = new Sites(text);
        this.row = new RowBinder(text, sites);
    }

    public static Plan plan(SqlText text, Select select) {
        return new Planner(text, select).plan();
    }

    private Plan plan() {
        countWritten();
        Map<String, Expr> aliases = new HashMap<>();
        List<Expr> items = new ArrayList<>();
        for (Select.Item item : select.items()) {
            Expr expr = counted(names.inRow(item.expr(), aliases));
            items.add(expr);
            String alias = alias(item);
            if (alias != null && !hasAggregate(expr) && !Names.mentions(item.expr(), alias)) {
                aliases.put(alias, expr);
            }
        }
        Expr where = select.where();
        Eval condition = where == null
                ? new Eval.Constant(Value.Bool.TRUE)
                : row.compiler().condition(counted(names.inRow(where, aliases)));
        if (isAggregated()) {
            return grouped(condition, new GroupKeys(text, select, names).all());
        }
        List<SortKey> order = order(items, expr -> names.inRow(expr, aliases));
        if (select.distinct()
                && !Set.copyOf(items)
                        .containsAll(order.stream().map(SortKey::expr).toList())) {
            return grouped(
                    condition,
                    select.items().stream()
                            .map(item -> names.columns(item.expr()))
                            .distinct()
                            .toList());
        }
        return rows(condition, items, order);
    }

    /** BETWEEN and CASE repeat their subject, so even before aliases a short query can be a large tree. */
    private void countWritten() {
        for (Select.Item item : select.items()) {
            counted(item.expr());
        }
        for (Expr key : select.groupBy()) {
            counted(key);
        }
        for (SortKey key : select.orderBy()) {
            counted(key.expr());
        }
        terms = 0;
    }

    private boolean isAggregated() {
        boolean aggregated = !select.groupBy().isEmpty() || select.having() != null;
        for (Select.Item item : select.items()) {
            aggregated |= hasAggregate(item.expr());
        }
        for (SortKey key : select.orderBy()) {
            aggregated |= hasAggregate(key.expr());
        }
        return aggregated;
    }

    private Plan rows(Eval condition, List<Expr> items, List<SortKey> order) {
        Output.Page page = page();
        long kept = page.offset() + Math.min(page.limit(), Long.MAX_VALUE - page.offset());
        Ranking.Shape shape = Ranking.Shape.of(items, order, select.distinct(), kept);
        add(new Aggregate(
                Ranking.ofRows(shape),
                shape.fields(),
                order.stream().map(SortKey::expr).toList(),
                null));
        List<Output.Column> columns = new ArrayList<>();
        for (int i = 0; i < items.size(); i++) {
            int field = shape.fields().indexOf(items.get(i));
            columns.add(column(i, items.get(i), context -> context.slot(field)));
        }
        Output output = new Output(columns, new Eval.Constant(Value.Bool.TRUE), List.of(), false, page);
        return assemble(condition, List.of(), output, List.of());
    }

    private Plan grouped(Eval condition, List<Expr> keys) {
        List<Eval> keyEvals = new ArrayList<>();
        for (Select.Item item : select.items()) {
            if (item.expr().kind() == Expr.Kind.STAR) {
                throw text.error(item.expr(), "* cannot be grouped", "name the columns");
            }
        }
        for (Expr key : keys) {
            groupSlots.put(key, keyEvals.size());
            keyEvals.add(row.compiler().compile(counted(key)));
        }
        List<Integer> resultSites = new ArrayList<>();
        Compiler compiler = new Compiler(text, sites, expr -> bindInGroup(expr, resultSites));
        Set<Expr> keySet = Set.copyOf(keys);
        Map<String, Expr> aliases = new HashMap<>();
        List<Expr> items = new ArrayList<>();
        List<Output.Column> columns = new ArrayList<>();
        for (Select.Item item : select.items()) {
            Expr expr = counted(names.inGroup(item.expr(), keySet, aliases));
            columns.add(column(items.size(), expr, compiler.compile(expr)));
            items.add(expr);
            String alias = alias(item);
            if (alias != null) {
                aliases.put(alias, expr);
            }
        }
        Expr having = select.having();
        Eval kept = having == null
                ? new Eval.Constant(Value.Bool.TRUE)
                : compiler.condition(counted(names.inGroup(having, keySet, aliases)));
        List<Output.Sort> sorts = new ArrayList<>();
        for (SortKey key : order(items, expr -> names.inGroup(expr, keySet, aliases))) {
            sorts.add(new Output.Sort(
                    text.quote(key.expr()), compiler.compile(key.expr()), key.descending(), key.nullsFirst()));
        }
        return assemble(condition, keyEvals, new Output(columns, kept, sorts, select.distinct(), page()), resultSites);
    }

    /** A group's row holds its keys, then its aggregates. */
    private @Nullable Eval bindInGroup(Expr expr, List<Integer> resultSites) {
        if (Aggregates.isAggregate(expr) && !groupSlots.containsKey(expr)) {
            add(Aggregates.of(expr, text, row.compiler()));
            resultSites.add(sites.of(expr));
            groupSlots.put(expr, groupSlots.size());
        }
        Integer slot = groupSlots.get(expr);
        if (slot != null) {
            return context -> context.slot(slot);
        } else if (expr.kind() == Expr.Kind.COLUMN) {
            String column = text.quote(expr);
            throw isAggregated()
                    ? text.error(
                            expr,
                            column + " is neither grouped nor aggregated",
                            "add it to GROUP BY, or use an aggregate such as max(" + column + ")")
                    : text.error(
                            expr,
                            "with DISTINCT, ORDER BY can use only what is selected, unlike " + column,
                            "select it too");
        }
        return null;
    }

    private void add(Aggregate aggregate) {
        List<Eval> inputs = new ArrayList<>();
        for (Expr input : aggregate.inputs()) {
            inputs.add(row.compiler().compile(input));
        }
        List<Lifter.Ranked> ranked = new ArrayList<>();
        for (Expr key : aggregate.ranked()) {
            if (!isAlwaysText(key)) {
                ranked.add(new Lifter.Ranked(aggregate.inputs().indexOf(key), row.ranked(key)));
            }
        }
        Expr filter = aggregate.filter();
        Eval condition = filter == null
                ? new Eval.Constant(Value.Bool.TRUE)
                : row.compiler().condition(filter);
        int site =
                aggregate.inputs().isEmpty() ? 0 : sites.of(aggregate.inputs().get(0));
        steps.add(new Lifter.Step(aggregate.fold(), condition, inputs, ranked, site));
        folds.add(aggregate.fold());
    }

    private static boolean isAlwaysText(Expr expr) {
        return expr.is(Expr.Kind.COLUMN, "name")
                || expr.is(Expr.Kind.COLUMN, "zone")
                || expr.is(Expr.Kind.CALL, "::text")
                || expr.is(Expr.Kind.CALL, "::varchar");
    }

    private List<SortKey> order(List<Expr> items, UnaryOperator<Expr> resolve) {
        List<SortKey> keys = new ArrayList<>();
        for (SortKey key : select.orderBy()) {
            List<Integer> positions = GroupKeys.positions(key.expr(), "ORDER BY", select, text);
            for (int position : positions) {
                keys.add(key.on(counted(items.get(position))));
            }
            if (positions.isEmpty()) {
                int aliased = GroupKeys.aliased(key.expr(), select);
                keys.add(key.on(counted(aliased >= 0 ? items.get(aliased) : resolve.apply(key.expr()))));
            }
        }
        return keys;
    }

    private Output.Column column(int index, Expr resolved, Eval eval) {
        Select.Item item = select.items().get(index);
        Expr written = item.expr();
        String name = item.alias();
        if (name == null && (written.kind() == Expr.Kind.NAME || names.isQualified(written))) {
            name = names.columns(written).name();
        } else if (name == null) {
            name = written.is(Expr.Kind.CALL, ".") ? written.arg(1).value().display() : text.title(written);
        }
        return new Output.Column(name, eval, resolved.kind() == Expr.Kind.STAR ? RowBinder.excluded(resolved) : null);
    }

    private Output.Page page() {
        return new Output.Page(count(select.offset(), "OFFSET", 0), count(select.limit(), "LIMIT", Long.MAX_VALUE));
    }

    private long count(@Nullable Expr expr, String clause, long absent) {
        Value value = expr == null ? Value.NULL : row.compiler().constant(expr, clause);
        if (expr == null || value.isNull()) {
            return absent;
        } else if (value instanceof Value.Int count && count.value() >= 0) {
            return count.value();
        }
        throw text.error(expr, clause + " is not a count", "use an integer of 0 or more");
    }

    private Plan assemble(Eval where, List<Eval> keys, Output output, List<Integer> resultSites) {
        Layout layout = row.layout();
        boolean listsRows = resultSites.size() < folds.size();
        Groups groups = new Groups(keys.size(), folds, listsRows);
        Lifter lifter = new Lifter(layout, where, keys, steps);
        return new Plan(
                select.source(),
                layout,
                lifter,
                groups,
                new Finisher(text, select.source(), layout, groups, resultSites, output));
    }

    /** Aliases can multiply a short query, so the limit on terms holds for all of it as well as for each expression. */
    private Expr counted(Expr expr) {
        terms += expr.size();
        Expr.checkSize(terms, text, expr.start());
        return expr;
    }

    static @Nullable String alias(Select.Item item) {
        String alias = item.alias();
        return alias == null ? null : alias.toLowerCase(Locale.ROOT);
    }

    static boolean hasAggregate(Expr expr) {
        return expr.find(Aggregates::isAggregate) != null;
    }
}
