package dev.orrery.sql.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.SqlException;
import dev.orrery.api.internal.Excerpt;

/** The text of a query, and the messages that point into it. */
public record SqlText(String sql) {
    static final int MAX_BYTES = 64 << 10;

    public SqlText {
        if (sql.length() > MAX_BYTES || sql.getBytes(UTF_8).length > MAX_BYTES) {
            throw new SqlException("the SQL is longer than the limit of 64 KiB; shorten it", -1);
        }
    }

    public SqlException error(int position, String cause, String hint) {
        int lineStart = sql.lastIndexOf('\n', position - 1) + 1;
        long line = 1 + sql.chars().limit(position).filter(unit -> unit == '\n').count();
        int column = 1 + sql.codePointCount(lineStart, position);
        return new SqlException(
                Excerpt.of(cause, 400) + " at line " + line + ", column " + column + "; " + Excerpt.of(hint, 400),
                position);
    }

    public SqlException error(Expr at, String cause, String hint) {
        return error(at.start(), cause, hint);
    }

    /** An expression as it was written, fit for a message. */
    public String quote(Expr expr) {
        return quote(expr.start(), expr.end());
    }

    public String quote(int start, int end) {
        return Excerpt.of(sql.substring(start, Math.min(end, start + 4 * Excerpt.LENGTH)));
    }

    /** An expression as it was written, in full but on one line. */
    public String title(Expr expr) {
        return Excerpt.of(sql.substring(expr.start(), expr.end()), MAX_BYTES);
    }
}
