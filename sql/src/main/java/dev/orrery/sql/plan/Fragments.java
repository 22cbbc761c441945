package dev.orrery.sql.plan;

import dev.orrery.api.SqlException;

/** Checks pieces of SQL that users give, so that they can be pasted into a query and stay what they are. */
public final class Fragments {
    private Fragments() {}

    /** One SQL expression, fit to stand inside a larger query. Throws {@link SqlException} for any other text. */
    public static String expression(String sql) {
        Query.filter(sql);
        // The line break ends any comment.
        return "(" + sql + "\n)";
    }

    /** The same, where empty text holds everywhere. */
    public static String condition(String sql) {
        return sql.isEmpty() ? "true" : expression(sql);
    }
}
