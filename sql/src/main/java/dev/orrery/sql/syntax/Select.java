package dev.orrery.sql.syntax;

import dev.orrery.sql.Query;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A parsed SELECT. In GROUP BY and ORDER BY, a lone star stands for ALL.
 *
 * @param table the name that may qualify a column
 */
public record Select(
        boolean distinct,
        List<Item> items,
        Query.Source source,
        String table,
        @Nullable Expr where,
        List<Expr> groupBy,
        @Nullable Expr having,
        List<SortKey> orderBy,
        @Nullable Expr limit,
        @Nullable Expr offset) {
    /** An output column. */
    public record Item(Expr expr, @Nullable String alias) {}
}
