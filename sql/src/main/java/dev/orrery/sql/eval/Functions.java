package dev.orrery.sql.eval;

import dev.orrery.sql.SqlException;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.SqlText;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Finds a scalar function by name. Each family is a switch rather than a table so that a starting agent links only the
 * functions that its queries call.
 */
final class Functions {
    private Functions() {}

    static Scalar require(Expr call, SqlText text) {
        Scalar scalar = find(call);
        if (scalar == null) {
            throw unknown(call, text);
        }
        return scalar;
    }

    private static @Nullable Scalar find(Expr call) {
        String name = call.name();
        if (name.startsWith("::")) {
            return Casts.find(name.substring(2));
        } else if (name.startsWith("regexp_")) {
            return Regexes.find(name);
        }
        Scalar scalar = Comparisons.find(call);
        scalar = scalar == null ? NumberFunctions.find(name) : scalar;
        scalar = scalar == null ? TextFunctions.find(name) : scalar;
        scalar = scalar == null ? ListFunctions.find(name) : scalar;
        return scalar == null ? JsonFunctions.find(name) : scalar;
    }

    private static SqlException unknown(Expr call, SqlText text) {
        String name = SqlText.excerpt(call.name());
        if (name.startsWith("::")) {
            return text.error(
                    call,
                    "there is no type " + name.substring(2).toUpperCase(Locale.ROOT),
                    "use BOOLEAN, BIGINT, DOUBLE, VARCHAR or JSON, or a list such as BIGINT[]");
        } else if (name.equals("lambda:")) {
            return text.error(call, "a lambda is out of place", "only list_filter and list_transform take one");
        }
        String hint = switch (name) {
            case "median" -> "use approx_quantile(x, 0.5)";
            case "quantile", "quantile_cont", "quantile_disc", "percentile_cont", "percentile_disc", "percentile" ->
                "use approx_quantile(x, 0.95)";
            case "histogram", "mode" -> "use GROUP BY with count(*)";
            case "unnest" -> "use list_contains, list_filter or flatten(list(x))";
            case "now", "today", "epoch", "date_trunc", "date_diff", "to_timestamp", "strftime" ->
                "there are no dates or clocks: keep times as numbers";
            case "random", "uuid" -> "an answer depends only on the attributes";
            case "printf", "format" -> "use concat and round";
            case "nvl" -> "use coalesce";
            default -> "docs/sql.md lists the functions";
        };
        return text.error(call, "there is no function " + name, hint);
    }
}
