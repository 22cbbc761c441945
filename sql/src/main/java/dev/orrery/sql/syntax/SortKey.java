package dev.orrery.sql.syntax;

import java.util.List;

/** One term of an ORDER BY. */
public record SortKey(Expr expr, boolean descending, boolean nullsFirst) {
    public static SortKey ascending(Expr expr) {
        return new SortKey(expr, false, false);
    }

    /** The key that {@link #toModifier} put among an aggregate's arguments. */
    public static SortKey fromModifier(Expr modifier) {
        return new SortKey(
                modifier.arg(0),
                modifier.name().startsWith("desc"),
                modifier.name().endsWith("first"));
    }

    Expr toModifier() {
        String name = (descending ? "desc" : "asc") + (nullsFirst ? " nulls first" : "");
        return Expr.node(Expr.Kind.MODIFIER, name, List.of(expr), expr.start(), expr.end());
    }

    public SortKey on(Expr other) {
        return new SortKey(other, descending, nullsFirst);
    }
}
