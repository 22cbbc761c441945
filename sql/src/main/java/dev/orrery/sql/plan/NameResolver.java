package dev.orrery.sql.plan;

import dev.orrery.sql.fold.Aggregates;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.Select;
import dev.orrery.sql.syntax.SqlText;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;

/**
 * Decides whether each name is a column or an alias. DuckDB uses the table's schema, but here any name could be an
 * attribute of some host, so each host resolves an ambiguous name for itself. A name that is neither stays a NAME, and
 * is refused when it is compiled.
 */
final class NameResolver {
    /** A call on a column and an alias's expression. It gives the column at a host that has it. */
    static final String COLUMN_OR_ALIAS = "column or alias";

    private final SqlText text;
    private final FromScope scope;

    /**
     * Remembers results, since {@link #inGroup} resolves every node and would otherwise take time proportional to size
     * times depth.
     */
    private final IdentityHashMap<Expr, Expr> resolved = new IdentityHashMap<>(4);

    NameResolver(SqlText text, FromScope scope) {
        this.text = text;
        this.scope = scope;
    }

    static boolean mentions(Expr expr, String name) {
        return expr.find(node -> node.isColumn() && FromScope.lowerCase(node).equals(name)) != null;
    }

    /** Every name as a column. */
    Expr columns(Expr expr) {
        Expr known = resolved.get(expr);
        if (known == null) {
            Expr qualified = scope.qualified(expr);
            if (qualified != null || expr.args().isEmpty()) {
                return qualified != null ? qualified : inRow(expr, Map.of());
            }
            known = expr.map(this::columns).checked(text);
            resolved.put(expr, known);
        }
        return known;
    }

    /** For an expression that a host evaluates. */
    Expr inRow(Expr expr, Map<String, Expr> aliases) {
        if (expr.kind() == Expr.Kind.NAME) {
            Expr column = scope.find(expr);
            Expr alias = aliases.get(expr.name());
            if (column == null) {
                return alias == null ? expr : alias;
            }
            return alias == null || column.kind() == Expr.Kind.FIELD
                    ? column
                    : expr.call(COLUMN_OR_ALIAS, column, alias);
        }
        Expr qualified = scope.qualified(expr);
        return qualified != null
                ? qualified
                : expr.map(arg -> inRow(arg, aliases)).checked(text);
    }

    /** For an expression over groups, where a name outside every key and aggregate can only be an alias. */
    Expr inGroup(Expr expr, Set<Expr> keys, Map<String, Expr> aliases) {
        Expr plain = columns(expr);
        if (keys.contains(plain) || Aggregates.isAggregate(expr) || scope.qualified(expr) != null) {
            return plain;
        } else if (expr.kind() == Expr.Kind.NAME) {
            return aliases.getOrDefault(expr.name(), plain);
        }
        return expr.map(arg -> inGroup(arg, keys, aliases)).checked(text);
    }

    /** The name of an output column. */
    String title(Select.Item item) {
        Expr written = item.expr();
        String alias = item.alias();
        if (alias != null) {
            return alias;
        } else if (written.isColumn() || scope.qualified(written) != null) {
            return columns(written).name();
        }
        return written.is(Expr.Kind.CALL, ".") ? written.arg(1).value().display() : text.title(written);
    }
}
