package dev.orrery.sql.eval;

import dev.orrery.api.SqlException;
import dev.orrery.api.internal.Excerpt;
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
        scalar = scalar == null ? JsonFunctions.find(name) : scalar;
        scalar = scalar == null ? TimeFunctions.find(name) : scalar;
        return scalar == null ? Distributions.find(name) : scalar;
    }

    private static SqlException unknown(Expr call, SqlText text) {
        String name = Excerpt.of(call.name());
        if (name.startsWith("::")) {
            return text.error(
                    call,
                    "there is no type " + name.substring(2).toUpperCase(Locale.ROOT),
                    "use BOOLEAN, BIGINT, DOUBLE, VARCHAR, TIMESTAMP, INTERVAL or JSON, or a list such as BIGINT[]");
        } else if (name.equals("lambda:")) {
            return text.error(call, "a lambda is out of place", "only list_filter and list_transform take one");
        } else if (name.equals("unnest")) {
            return text.error(
                    call,
                    "UNNEST is out of place",
                    "put it in FROM, as in FROM hosts, unnest(tags) AS t(tag); to unnest an aggregate, select it in a subquery");
        }
        String hint = switch (name) {
            case "percentile" -> "use quantile_cont(x, 0.95)";
            case "now", "today" -> "it takes no arguments";
            case "age" -> "subtract the timestamps";
            case "strptime" -> "a cast to TIMESTAMP reads ISO 8601";
            case "random", "uuid" -> "an answer depends only on the attributes";
            case "printf", "format" -> "use concat and round";
            case "nvl" -> "use coalesce";
            default -> "docs/sql.md lists the functions";
        };
        return text.error(call, "there is no function " + name, hint);
    }
}
