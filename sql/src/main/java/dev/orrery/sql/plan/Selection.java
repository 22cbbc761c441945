package dev.orrery.sql.plan;

import dev.orrery.sql.eval.Compiler;
import dev.orrery.sql.fold.Aggregates;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.Select;
import dev.orrery.sql.syntax.SortKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The SELECT list and WHERE as a host evaluates them: with aliases written out, and UNNEST made a step of the input. */
final class Selection {
    private final Planning planning;
    private final Select select;
    private final NameResolver names;
    private final Input input;
    private final Map<String, Expr> aliases = new HashMap<>();
    private final List<Expr> items = new ArrayList<>();
    private final List<Expr> lists = new ArrayList<>();
    private @Nullable Expr where;

    Selection(Planning planning, Select written, NameResolver names, Input input) {
        this.planning = planning;
        this.names = names;
        this.input = input;
        int first = input.allocate(0);
        boolean aggregated = Planner.isAggregated(written);
        Map<Expr, Expr> keys = new HashMap<>();
        this.select = aggregated
                ? written.withWhere(null).map(expr -> unnestedKeys(expr, keys)).withWhere(written.where())
                : written;
        for (Select.Item item : select.items()) {
            Expr expr = planning.counted(names.inRow(item.expr(), aliases));
            expr = aggregated ? expr : unnested(expr);
            items.add(expr);
            String alias = Planner.alias(item);
            if (alias != null && !Planner.hasAggregate(expr) && !NameResolver.mentions(item.expr(), alias)) {
                aliases.put(alias, expr);
            }
        }
        Expr condition = select.where();
        where = condition == null ? null : planning.counted(names.inRow(condition, aliases));
        if (!lists.isEmpty()) {
            // Apply WHERE before UNNEST unless it uses an unnested item, so that it can filter out values that are not
            // lists.
            if (where != null && !Stages.reads(where, first)) {
                input.add(new Input.Filter(where), where.start());
                where = null;
            }
            input.add(new Input.Unnest(lists, false, first, false, null), select.start());
        }
    }

    /** The SELECT, in which with aggregates each UNNEST is now a column to group by. */
    Select select() {
        return select;
    }

    List<Expr> items() {
        return items;
    }

    @Nullable
    Expr where() {
        return where;
    }

    /** ORDER BY, for a SELECT with no aggregates. */
    List<SortKey> order() {
        return order(items, expr -> names.inRow(expr, aliases));
    }

    List<SortKey> order(List<Expr> columns, UnaryOperator<Expr> resolve) {
        List<SortKey> keys = new ArrayList<>();
        for (SortKey key : select.orderBy()) {
            List<Integer> positions = GroupKeys.positions(key.expr(), "ORDER BY", select, planning.text);
            for (int position : positions) {
                keys.add(key.on(planning.counted(columns.get(position))));
            }
            if (positions.isEmpty()) {
                int aliased = GroupKeys.aliased(key.expr(), select);
                keys.add(key.on(planning.counted(aliased >= 0 ? columns.get(aliased) : resolve.apply(key.expr()))));
            }
        }
        return keys;
    }

    static boolean isUnnest(Expr expr) {
        return expr.is(Expr.Kind.CALL, "unnest");
    }

    private Expr unnestedKeys(Expr expr, Map<Expr, Expr> known) {
        if (Aggregates.isAggregate(expr)) {
            return expr;
        } else if (isUnnest(expr) && !Planner.hasAggregate(expr)) {
            return known.computeIfAbsent(names.columns(expr), this::unnested).at(expr);
        }
        return expr.map(arg -> unnestedKeys(arg, known));
    }

    private Expr unnested(Expr expr) {
        if (!isUnnest(expr)) {
            return expr.map(this::unnested);
        }
        Compiler.checkArity(planning.text, expr, expr.args().size(), 1, 1);
        if (Stages.reads(expr, input.allocate(0) - lists.size()) || expr.arg(0).find(Selection::isUnnest) != null) {
            throw planning.text.error(
                    expr, "UNNEST is applied to the result of another", "put both in FROM, or use flatten");
        }
        lists.add(expr.arg(0));
        return Input.field(planning.text.title(expr), input.allocate(1), expr.start())
                .at(expr);
    }
}
