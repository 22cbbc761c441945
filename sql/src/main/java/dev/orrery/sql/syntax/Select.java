package dev.orrery.sql.syntax;

import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A parsed SELECT. In GROUP BY and ORDER BY, a lone star stands for ALL.
 *
 * @param from the tables, in the order in which they are joined
 */
public record Select(
        List<Definition> with,
        boolean distinct,
        List<Item> items,
        List<From> from,
        @Nullable Expr where,
        List<Expr> groupBy,
        @Nullable Expr having,
        List<SortKey> orderBy,
        @Nullable Expr limit,
        @Nullable Expr offset,
        int start,
        int end) {
    /** An output column. */
    public record Item(Expr expr, @Nullable String alias) {}

    /** A table that WITH names. {@code columns} renames its first columns. */
    public record Definition(String name, List<String> columns, Select select) {}

    /** One with no other clauses. */
    static Select simple(Expr item, From from, @Nullable Expr where, int start, int end) {
        List<Item> items = List.of(new Item(item, null));
        return new Select(
                List.of(), false, items, List.of(from), where, List.of(), null, List.of(), null, null, start, end);
    }

    public boolean isPaged() {
        return limit != null || offset != null;
    }

    public Select withItems(List<Item> newItems) {
        return new Select(with, distinct, newItems, from, where, groupBy, having, orderBy, limit, offset, start, end);
    }

    public Select withWhere(@Nullable Expr condition) {
        return new Select(with, distinct, items, from, condition, groupBy, having, orderBy, limit, offset, start, end);
    }

    public Select groupedBy(List<Expr> keys) {
        return new Select(with, distinct, items, from, where, keys, having, orderBy, limit, offset, start, end);
    }

    /** With no ORDER BY, LIMIT or OFFSET. */
    public Select unordered(boolean isDistinct) {
        return new Select(with, isDistinct, items, from, where, groupBy, having, List.of(), null, null, start, end);
    }

    /** With the expressions of SELECT, WHERE, GROUP BY, HAVING and ORDER BY rewritten. */
    public Select map(UnaryOperator<Expr> rewrite) {
        return new Select(
                with,
                distinct,
                items.stream()
                        .map(item -> new Item(rewrite.apply(item.expr), item.alias))
                        .toList(),
                from,
                where == null ? null : rewrite.apply(where),
                groupBy.stream().map(rewrite).toList(),
                having == null ? null : rewrite.apply(having),
                orderBy.stream().map(key -> key.on(rewrite.apply(key.expr()))).toList(),
                limit,
                offset,
                start,
                end);
    }
}
