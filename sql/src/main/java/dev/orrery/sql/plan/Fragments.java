package dev.orrery.sql.plan;

import dev.orrery.api.SqlException;

/** Checks SQL fragments from users, so that pasting one into a larger query cannot change that query's structure. */
public final class Fragments {
    private Fragments() {}

    /** One SQL expression, fit to stand inside a larger query. Throws {@link SqlException} for any other text. */
    public static String expression(String sql) {
        Query.filter(sql);
        // The line break ends any comment.
        return "(" + sql + "\n)";
    }

    /** Like {@link #expression}, but empty text means true. */
    public static String condition(String sql) {
        return sql.isEmpty() ? "true" : expression(sql);
    }
}
