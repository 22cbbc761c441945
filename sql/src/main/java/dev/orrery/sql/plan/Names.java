package dev.orrery.sql.plan;

import dev.orrery.sql.fold.Aggregates;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * Decides whether each name is a column or an alias. DuckDB asks the table's schema, but here any name could be an
 * attribute of some host, so a name that may be either is left for each host to settle.
 */
final class Names {
    /** A call on a column and an alias's expression. It gives the column at a host that has it. */
    static final String COLUMN_OR_ALIAS = "column or alias";

    private final SqlText text;
    private final String table;

    Names(SqlText text, String table) {
        this.text = text;
        this.table = table;
    }

    static boolean mentions(Expr expr, String name) {
        return expr.find(node -> node.is(Expr.Kind.NAME, name) || node.is(Expr.Kind.COLUMN, name)) != null;
    }

    /** Every name as a column. */
    Expr columns(Expr expr) {
        return inRow(expr, Map.of());
    }

    /** For an expression that a host evaluates. */
    Expr inRow(Expr expr, Map<String, Expr> aliases) {
        if (expr.kind() == Expr.Kind.NAME) {
            Expr column = Expr.column(expr.name(), expr);
            Expr alias = aliases.get(expr.name());
            return alias == null ? column : expr.call(COLUMN_OR_ALIAS, column, alias);
        } else if (isQualified(expr)) {
            return Expr.column(expr.arg(1).value().display().toLowerCase(Locale.ROOT), expr);
        } else if (expr.kind() == Expr.Kind.STAR) {
            return star(expr);
        }
        return withArgs(expr, arg -> inRow(arg, aliases));
    }

    /** For an expression over groups, where a name outside every key and aggregate can only be an alias. */
    Expr inGroup(Expr expr, Set<Expr> keys, Map<String, Expr> aliases) {
        Expr plain = columns(expr);
        if (keys.contains(plain) || Aggregates.isAggregate(expr) || isQualified(expr)) {
            return plain;
        } else if (expr.kind() == Expr.Kind.NAME) {
            return aliases.getOrDefault(expr.name(), plain);
        }
        return withArgs(expr, arg -> inGroup(arg, keys, aliases));
    }

    boolean isQualified(Expr expr) {
        return expr.is(Expr.Kind.CALL, ".") && expr.arg(0).is(Expr.Kind.NAME, table);
    }

    private Expr star(Expr star) {
        if (star.args().isEmpty() || star.arg(0).kind() != Expr.Kind.NAME) {
            return star;
        } else if (!star.arg(0).name().equals(table)) {
            throw text.error(
                    star, "there is no table " + SqlText.excerpt(star.arg(0).name()), "write * alone");
        }
        return star.withArgs(star.args().subList(1, star.args().size()));
    }

    private Expr withArgs(Expr expr, UnaryOperator<Expr> resolve) {
        List<Expr> args = new ArrayList<>();
        for (Expr arg : expr.args()) {
            args.add(resolve.apply(arg));
        }
        return args.isEmpty() ? expr : expr.withArgs(args).checked(text);
    }
}
