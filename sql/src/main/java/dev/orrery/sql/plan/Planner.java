package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.sql.eval.Compiler;
import dev.orrery.sql.eval.Eval;
import dev.orrery.sql.eval.Thresholds;
import dev.orrery.sql.eval.WarningSites;
import dev.orrery.sql.fold.Aggregate;
import dev.orrery.sql.fold.Aggregates;
import dev.orrery.sql.fold.Fold;
import dev.orrery.sql.fold.Ranking;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.Select;
import dev.orrery.sql.syntax.SortKey;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Splits a SELECT into what each host evaluates and what is evaluated once at the end.
 *
 * <p>Every query becomes groups of aggregates. One without GROUP BY has a single group, and one without aggregates has
 * a single aggregate, the {@link Ranking} of its rows, so that its LIMIT applies at every merge.
 */
final class Planner {
    private final Planning planning;
    private final SqlText text;
    private final Select select;
    private final FromScope scope;
    private final Input input;
    private final Block.Use use;
    private final NameResolver names;
    private final Selection selection;
    private final WarningSites sites;
    private final RowBinder row;
    private final Stages stages;
    private final Compiler inGroup;
    private final List<SortKey> ties;
    private final Thresholds thresholds = new Thresholds();
    private final List<Lifter.Step> steps = new ArrayList<>();
    private final List<Fold<?>> folds = new ArrayList<>();
    private final Map<Expr, Integer> groupSlots = new HashMap<>();
    private final List<Integer> resultSites = new ArrayList<>();

    private Planner(Planning planning, Select select, Joins joins, Block.Use use) {
        this.planning = planning;
        this.text = planning.text;
        this.scope = joins.scope();
        this.input = joins.input();
        this.use = use;
        this.names = new NameResolver(text, scope);
        this.selection = new Selection(planning, select, names, input);
        this.select = selection.select();
        this.sites = new WarningSites(text);
        this.row = new RowBinder(planning, sites, scope, input);
        row.compiler().noteRanges(thresholds);
        this.stages = new Stages(input, selection.where(), row.compiler(), sites);
        this.inGroup = new Compiler(text, sites, planning.folding, planning.routines, this::bindInGroup);
        this.ties = input.ties(select.start());
    }

    static Plan plan(Planning planning, Select select, Joins joins, Block.Use use) {
        return new Planner(planning, select, joins, use).plan();
    }

    private Plan plan() {
        Expr where = selection.where();
        Eval condition = where == null ? Eval.TRUE : row.compiler().condition(where);
        if (isAggregated(select)) {
            if (select.from().isEmpty()) {
                throw text.error(select.end(), "there are no rows to aggregate", "add FROM hosts");
            }
            return grouped(condition, new GroupKeys(text, select, names).all());
        }
        List<Expr> items = selection.items();
        List<SortKey> order = selection.order();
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

    static boolean isAggregated(Select select) {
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
        OutputClauses.Page page = page();
        long kept = page.offset() + Math.min(page.limit(), Long.MAX_VALUE - page.offset());
        Ranking.Shape shape = Ranking.Shape.of(items, order, ties, select.distinct(), kept);
        add(new Aggregate(
                Ranking.ofRows(shape),
                shape.fields(),
                order.stream().map(SortKey::expr).toList(),
                null));
        List<OutputClauses.Column> columns = new ArrayList<>();
        for (int i = 0; i < items.size(); i++) {
            int field = shape.fields().indexOf(items.get(i));
            columns.add(column(i, items.get(i), context -> context.slot(field)));
        }
        OutputClauses output = new OutputClauses(columns, Eval.TRUE, List.of(), false, page, false);
        return assemble(condition, List.of(), List.of(), output);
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
            keyEvals.add(row.compiler().compile(planning.counted(key)));
        }
        Set<Expr> keySet = Set.copyOf(keys);
        Map<String, Expr> aliases = new HashMap<>();
        List<Expr> items = new ArrayList<>();
        List<OutputClauses.Column> columns = new ArrayList<>();
        for (Select.Item item : select.items()) {
            Expr expr = planning.counted(names.inGroup(item.expr(), keySet, aliases));
            columns.add(column(items.size(), expr, inGroup.compile(expr)));
            items.add(expr);
            String alias = alias(item);
            if (alias != null) {
                aliases.put(alias, expr);
            }
        }
        Expr having = select.having();
        Eval kept = having == null
                ? Eval.TRUE
                : inGroup.condition(planning.counted(names.inGroup(having, keySet, aliases)));
        List<OutputClauses.Sort> sorts = new ArrayList<>();
        for (SortKey key : selection.order(items, expr -> names.inGroup(expr, keySet, aliases))) {
            sorts.add(new OutputClauses.Sort(
                    text.quote(key.expr()), inGroup.compile(key.expr()), key.descending(), key.nullsFirst()));
        }
        OutputClauses output =
                new OutputClauses(columns, kept, sorts, select.distinct(), page(), use == Block.Use.GROUPS_OR_EMPTY);
        return assemble(condition, keys, keyEvals, output);
    }

    /** A group's row holds its keys, then its aggregates. */
    private @Nullable Eval bindInGroup(Expr expr) {
        if (Aggregates.isAggregate(expr) && !groupSlots.containsKey(expr)) {
            Expr derived = Aggregates.derived(expr, text, row.compiler());
            if (derived != null) {
                return inGroup.compile(derived);
            }
            add(Aggregates.of(expr, text, row.compiler(), ties));
            resultSites.add(sites.of(expr));
            groupSlots.put(expr, groupSlots.size());
        }
        Integer slot = groupSlots.get(expr);
        if (slot != null) {
            return context -> context.slot(slot);
        } else if (expr.kind() == Expr.Kind.NAME) {
            return scope.capture(expr);
        } else if (expr.isColumn()) {
            String column = text.quote(expr);
            throw isAggregated(select)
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
        for (Expr given : aggregate.inputs()) {
            inputs.add(row.compiler().compile(given));
        }
        List<Lifter.Ranked> ranked = new ArrayList<>();
        for (Expr key : aggregate.ranked()) {
            if (!isAlwaysText(key)) {
                ranked.add(new Lifter.Ranked(aggregate.inputs().indexOf(key), row.ranked(key)));
            }
        }
        Expr filter = aggregate.filter();
        Eval condition = filter == null ? Eval.TRUE : row.compiler().condition(filter);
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

    private OutputClauses.Column column(int index, Expr resolved, Eval eval) {
        Set<String> excluded = resolved.kind() == Expr.Kind.STAR ? FromScope.excluded(resolved) : null;
        boolean key = select.distinct() || (!select.groupBy().isEmpty() && !hasAggregate(resolved));
        return new OutputClauses.Column(names.title(select.items().get(index)), eval, excluded, key);
    }

    private OutputClauses.Page page() {
        long limit = Math.min(use.maxRows, count(select.limit(), "LIMIT", Long.MAX_VALUE));
        return new OutputClauses.Page(count(select.offset(), "OFFSET", 0), limit);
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

    private Plan assemble(Eval where, List<Expr> keys, List<Eval> keyEvals, OutputClauses output) {
        Layout layout = row.layout();
        boolean listsRows = resultSites.size() < folds.size();
        Groups groups = new Groups(keys.size(), folds, listsRows);
        boolean numbered = listsRows && !select.distinct() && input.numbersRows();
        Lifter lifter = new Lifter(layout, stages, where, keyEvals, steps, groups, numbered);
        Query.Source source = input.readsHosts() ? planning.source() : null;
        Finisher finisher = new Finisher(text, source, layout, groups, resultSites, output);
        BitSet pinned = row.compiler().tables();
        pinned.or(stages.tables());
        Plan.Reads reads = new Plan.Reads(pinned, thresholds.tables(), inGroup.tables());
        return new Plan(layout, lifter, groups, finisher, reads, thresholds.evals(), holds(keys, layout));
    }

    private String holds(List<Expr> keys, Layout layout) {
        StringJoiner parts = new StringJoiner("; ");
        for (int i = 0; i < folds.size(); i++) {
            parts.add((i < resultSites.size() ? layout.sites().get(resultSites.get(i)) + ": " : "")
                    + folds.get(i).holds());
        }
        String each = keys.stream().map(text::quote).collect(Collectors.joining(", "));
        String rows = layout.outer() ? "; a bit for each row on the left of the join" : "";
        return (keys.isEmpty() ? "" : (folds.isEmpty() ? "each " + each : "for each " + each + ": ")) + parts + rows;
    }

    static @Nullable String alias(Select.Item item) {
        String alias = item.alias();
        return alias == null ? null : alias.toLowerCase(Locale.ROOT);
    }

    static boolean hasAggregate(Expr expr) {
        return expr.find(Aggregates::isAggregate) != null;
    }
}
