package dev.orrery.sql.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.sql.SqlException;

/** The text of a query, and the messages that point into it. */
public record SqlText(String sql) {
    static final int MAX_BYTES = 64 << 10;

    private static final int EXCERPT_LENGTH = 60;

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
                excerpt(cause, 400) + " at line " + line + ", column " + column + "; " + excerpt(hint, 400), position);
    }

    public SqlException error(Expr at, String cause, String hint) {
        return error(at.start(), cause, hint);
    }

    /** An expression as it was written, fit for a message. */
    public String quote(Expr expr) {
        return quote(expr.start(), expr.end());
    }

    public String quote(int start, int end) {
        return excerpt(sql.substring(start, Math.min(end, start + 4 * EXCERPT_LENGTH)));
    }

    /** An expression as it was written, in full but on one line. */
    public String title(Expr expr) {
        return excerpt(sql.substring(expr.start(), expr.end()), MAX_BYTES);
    }

    public static String excerpt(String text) {
        return excerpt(text, EXCERPT_LENGTH);
    }

    /** The start of a user's text, on one line and with nothing that a terminal would obey. */
    public static String excerpt(String text, int maxLength) {
        StringBuilder out = new StringBuilder();
        int next = 0;
        while (next < text.length() && out.length() < maxLength) {
            int point = text.codePointAt(next);
            if (!Character.isWhitespace(point)) {
                int type = Character.getType(point);
                boolean hidden = type == Character.CONTROL || type == Character.FORMAT || type == Character.SURROGATE;
                out.appendCodePoint(hidden ? 0xFFFD : point);
            } else if (next == 0 || !Character.isWhitespace(text.charAt(next - 1))) {
                out.append(' ');
            }
            next += Character.charCount(point);
        }
        return next < text.length() ? out.append("...").toString() : out.toString();
    }
}
