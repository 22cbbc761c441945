package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.sql.fold.Aggregates;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.Select;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Works out the keys of GROUP BY, whose terms, like those of ORDER BY, may point at SELECT items. */
final class GroupKeys {
    private final SqlText text;
    private final Select select;
    private final NameResolver names;

    GroupKeys(SqlText text, Select select, NameResolver names) {
        this.text = text;
        this.select = select;
        this.names = names;
    }

    /** The items that a number or ALL stands for, or none if the term is something else. */
    static List<Integer> positions(Expr term, String clause, Select select, SqlText text) {
        int count = select.items().size();
        List<Integer> positions = new ArrayList<>();
        if (term.kind() == Expr.Kind.STAR) {
            IntStream.range(0, count).forEach(positions::add);
        } else if (term.value() instanceof Value.Int number && term.kind() == Expr.Kind.LITERAL) {
            if (number.value() < 1 || number.value() > count) {
                throw text.error(
                        term,
                        clause + " " + number + " names no column",
                        "use a position from 1 to " + count + ", or a name");
            }
            positions.add((int) number.value() - 1);
        } else if (term.kind() == Expr.Kind.LITERAL) {
            throw text.error(
                    term, clause + " a constant has no effect", "a column's name takes no quotes, or double quotes");
        }
        int reach = positions.isEmpty() ? 0 : positions.get(positions.size() - 1) + 1;
        for (Select.Item item : select.items().subList(0, reach)) {
            if (item.expr().kind() == Expr.Kind.STAR) {
                throw text.error(term, clause + " cannot count the columns of *", "name the columns");
            }
        }
        return positions;
    }

    /** The last item that has the term as its alias, or -1. */
    static int aliased(Expr term, Select select) {
        int position = term.kind() == Expr.Kind.NAME ? select.items().size() - 1 : -1;
        while (position >= 0
                && !term.name().equalsIgnoreCase(select.items().get(position).alias())) {
            position--;
        }
        return position;
    }

    List<Expr> all() {
        Set<Expr> keys = new LinkedHashSet<>();
        Set<String> selected = new HashSet<>();
        for (Select.Item item : select.items()) {
            collectUngrouped(names.columns(item.expr()), selected);
        }
        for (Expr term : new LinkedHashSet<>(select.groupBy())) {
            List<Integer> positions = positions(term, "GROUP BY", select, text);
            int aliased = aliased(term, select);
            if (term.kind() == Expr.Kind.STAR) {
                keys.addAll(unaggregatedItems());
            } else if (!positions.isEmpty()) {
                keys.add(item(positions.get(0)));
            } else if (aliased >= 0 && !selected.contains(term.name()) && !Planner.hasAggregate(item(aliased))) {
                keys.add(item(aliased));
            } else {
                keys.add(names.columns(term));
            }
        }
        return List.copyOf(keys);
    }

    private List<Expr> unaggregatedItems() {
        List<Expr> keys = new ArrayList<>();
        Set<String> aggregateAliases = new HashSet<>();
        for (int i = 0; i < select.items().size(); i++) {
            Expr expr = item(i);
            String alias = Planner.alias(select.items().get(i));
            Predicate<Expr> isColumn = Expr::isColumn;
            if (Planner.hasAggregate(expr)
                    || expr.find(isColumn.and(node -> aggregateAliases.contains(FromScope.lowerCase(node)))) != null) {
                if (alias != null && !NameResolver.mentions(expr, alias)) {
                    aggregateAliases.add(alias);
                }
            } else if (expr.find(isColumn) != null) {
                keys.add(expr);
            }
        }
        return keys;
    }

    private Expr item(int position) {
        return names.columns(select.items().get(position).expr());
    }

    /** The columns that stand outside every aggregate. */
    private static void collectUngrouped(Expr expr, Set<String> columns) {
        if (expr.isColumn()) {
            columns.add(FromScope.lowerCase(expr));
        } else if (!Aggregates.isAggregate(expr)) {
            for (Expr arg : expr.args()) {
                collectUngrouped(arg, columns);
            }
        }
    }
}
