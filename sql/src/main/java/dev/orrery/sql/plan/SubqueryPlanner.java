package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.Select;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans the subqueries in one SELECT's expressions, and replaces each with a lookup. A subquery over hosts may be
 * correlated by equalities: it is then grouped by the inner side of each, and looked up by the outer side, like a join.
 * A subquery that reads no hosts may use the outer row in any way, and becomes a {@link CorrelatedSubquery}.
 */
final class SubqueryPlanner {
    /** {@code keys} are expressions of the outer query. */
    private record Planned(Expr.Kind kind, int number, List<Expr> keys) {}

    private final Planning planning;
    private final SqlText text;
    private final Definitions definitions;
    private final FromScope scope;
    private final Map<List<Object>, Planned> planned = new HashMap<>();

    SubqueryPlanner(Planning planning, Definitions definitions, FromScope scope) {
        this.planning = planning;
        this.text = planning.text;
        this.definitions = definitions;
        this.scope = scope;
    }

    Expr plan(Expr written) {
        Expr expr = written.map(this::plan);
        if (expr.kind() != Expr.Kind.SUBQUERY) {
            return expr;
        }
        Planned lookup = planned.computeIfAbsent(List.of(expr.name(), expr.value()), absent -> block(expr));
        return Expr.leaf(lookup.kind, expr.name(), new Value.Int(lookup.number), expr.start(), expr.end())
                .withArgs(Stream.concat(lookup.keys.stream(), expr.args().stream())
                        .toList());
    }

    private Planned block(Expr subquery) {
        boolean readsHosts = definitions.readsHosts(subquery.select());
        Joins joins = new Joins(planning, new Input(text), subquery.select(), definitions, scope, !readsHosts);
        Select select = withOneColumn(subquery, joins.expanded(subquery.select()));
        List<Expr> inner = new ArrayList<>();
        List<Expr> outer = new ArrayList<>();
        Expr where = select.where();
        if (where != null) {
            Expr written = planning.written(where);
            select = select.withWhere(
                    readsHosts
                            ? uncorrelated(written, joins.scope(), inner, outer)
                            : withOuterFields(written, joins.scope()));
        }
        if (!inner.isEmpty()) {
            return new Planned(
                    Expr.Kind.LOOKUP, keyed(subquery, select, joins, inner).number(), outer);
        }
        Block.Use use = switch (subquery.name()) {
            case Expr.EXISTS -> Block.Use.ANY_ROW;
            case Expr.VALUE -> Block.Use.ONE_ROW;
            default -> Block.Use.TABLE;
        };
        if (use == Block.Use.TABLE && !select.isPaged() && !Planner.isAggregated(select)) {
            select = select.unordered(true);
        }
        Plan plan = Planner.plan(planning, joins.prepared(select), joins, use);
        List<Expr> captured = joins.scope().captured();
        return captured.isEmpty()
                ? new Planned(
                        Expr.Kind.LOOKUP, planning.block(select, plan, use).number(), List.of())
                : new Planned(Expr.Kind.ROUTINE, planning.routine(plan), captured);
    }

    private Select withOneColumn(Expr subquery, Select select) {
        List<Select.Item> items = select.items();
        if (subquery.name().equals(Expr.EXISTS)) {
            return itemsMatter(select) ? select : select.withItems(List.of(new Select.Item(truth(subquery), null)));
        } else if (items.size() > 1 || items.get(0).expr().kind() == Expr.Kind.STAR) {
            throw text.error(subquery.select().start(), "the subquery gives more than one column", "select just one");
        }
        return select;
    }

    /** Whether the SELECT list can decide if there is a row, or other clauses may refer to it. */
    private static boolean itemsMatter(Select select) {
        return Planner.isAggregated(select)
                || select.offset() != null
                || !select.orderBy().isEmpty()
                || select.items().stream()
                        .anyMatch(item -> item.alias() != null || item.expr().find(Selection::isUnnest) != null);
    }

    /** What is left of WHERE without its equalities to the outer query, whose sides are added to the lists. */
    private static @Nullable Expr uncorrelated(Expr where, FromScope scope, List<Expr> inner, List<Expr> outer) {
        List<Expr> rest = new ArrayList<>();
        for (Expr term : where.conjuncts()) {
            Expr reference = term.find(scope::isOuter);
            int side = term.is(Expr.Kind.CALL, "=") ? outerSide(term, scope) : -1;
            if (side >= 0) {
                outer.add(term.arg(side));
                inner.add(term.arg(1 - side));
            } else if (reference == null) {
                rest.add(term);
            } else if (isAllOuter(term, scope)) {
                outer.add(term.call("::boolean", term));
                inner.add(truth(term));
            } else {
                throw scope.correlated(reference);
            }
        }
        return rest.isEmpty() ? null : where.call("and", rest.toArray(Expr[]::new));
    }

    /** WHERE, with those names marked that {@link #outerSide} takes for the outer query's. */
    private static Expr withOuterFields(Expr where, FromScope scope) {
        if (where.is(Expr.Kind.CALL, "and")) {
            return where.map(term -> withOuterFields(term, scope));
        }
        int side = where.is(Expr.Kind.CALL, "=") ? outerSide(where, scope) : -1;
        if (side < 0 || !scope.isOuterField(where.arg(side))) {
            return where;
        }
        List<Expr> args = new ArrayList<>(where.args());
        args.set(side, scope.asOuter(where.arg(side)));
        return where.withArgs(args);
    }

    /** The side of an equality that is the outer query's while the other is the subquery's, or -1. */
    private static int outerSide(Expr equality, FromScope scope) {
        for (int side = 0; side < 2; side++) {
            Expr own = equality.arg(1 - side);
            Expr other = equality.arg(side);
            boolean inner = own.find(scope::isOuter) == null;
            if (inner && other.find(scope::isOuter) != null && isAllOuter(other, scope)) {
                return side;
            } else if (inner
                    && scope.isOuterField(other)
                    && own.find(node -> node.isColumn() && !scope.isOuterField(node)) != null) {
                // In role = wanted, if the outer query declares wanted, it more likely means that column than a host's
                // attribute.
                scope.shadow(other);
                return side;
            }
        }
        return -1;
    }

    private static Expr truth(Expr at) {
        return Expr.leaf(Expr.Kind.LITERAL, "", Value.Bool.TRUE, at.start(), at.end());
    }

    private static boolean isAllOuter(Expr expr, FromScope scope) {
        return scope.isOuter(expr)
                || (!expr.isColumn()
                        && expr.kind() != Expr.Kind.SUBQUERY
                        && expr.args().stream().allMatch(arg -> isAllOuter(arg, scope)));
    }

    private void refuseClauses(Expr subquery, Select select) {
        Expr limit = select.limit();
        boolean harmless = limit == null
                || (subquery.name().equals(Expr.EXISTS)
                        && limit.value() instanceof Value.Int count
                        && count.value() > 0
                        && limit.kind() == Expr.Kind.LITERAL);
        if (!harmless
                || select.offset() != null
                || select.having() != null
                || !select.groupBy().isEmpty()) {
            throw text.error(
                    subquery,
                    "a subquery that depends on the outer query cannot have GROUP BY, HAVING, LIMIT or OFFSET",
                    "join to a subquery that is grouped by what the two share; for the top row of each, use arg_max");
        }
    }

    private Block keyed(Expr subquery, Select select, Joins joins, List<Expr> written) {
        refuseClauses(subquery, select);
        boolean exists = subquery.name().equals(Expr.EXISTS);
        boolean aggregated = Planner.isAggregated(select);
        boolean distinct = select.distinct() || !subquery.name().equals(Expr.VALUE);
        if (!aggregated && !distinct) {
            throw text.error(
                    subquery,
                    "looking up one host from another would need every row in one place",
                    "select an aggregate, such as any_value(x), and narrow the subquery with WHERE");
        }
        // Wrap each key, because in GROUP BY a bare number is a position and a bare name may be an alias.
        List<Expr> keys = written.stream().map(key -> key.call("coalesce", key)).toList();
        List<Select.Item> items = new ArrayList<>(List.of(select.items().get(0)));
        if (items.get(0).expr().kind() == Expr.Kind.STAR || (exists && aggregated)) {
            items.set(0, new Select.Item(aggregated ? subquery.call("count") : keys.get(0), null));
        }
        keys.forEach(key -> items.add(new Select.Item(key, null)));
        if (!aggregated) {
            // WHERE may name these.
            select.items().stream().skip(1).filter(item -> item.alias() != null).forEach(items::add);
        }
        Select keyed = select.withItems(items).unordered(distinct && !aggregated);
        return aggregated
                ? planning.plan(keyed.groupedBy(keys), joins, Block.Use.GROUPS_OR_EMPTY)
                : planning.plan(keyed, joins, Block.Use.TABLE);
    }
}
