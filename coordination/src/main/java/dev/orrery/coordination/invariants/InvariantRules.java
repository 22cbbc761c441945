package dev.orrery.coordination.invariants;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.Invariant;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.Inputs;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Fragments;
import dev.orrery.sql.plan.Query;
import java.util.regex.Pattern;

/** What makes an {@link Invariant} valid, and the query that tests it. */
public final class InvariantRules {
    public static final int MAX_SQL_BYTES = 4 << 10;
    private static final int MAX_NAMED = 100;
    private static final Pattern SELECT = Pattern.compile(
            "(?:\\s|--[^\\n]*+|/\\*.*?\\*/)*+(?:select|from|with)\\b", Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private InvariantRules() {}

    /** Throws {@link OrreryException} or {@link SqlException} unless the name and the SQL are valid. */
    public static Invariant of(String name, String sql) {
        Inputs.within(sql.getBytes(UTF_8).length, 1, MAX_SQL_BYTES, "the length of an invariant in bytes");
        Invariant invariant = new Invariant(checkedName(name), sql);
        Query.compile(breaches(invariant), Limits.ONE_OFF);
        return invariant;
    }

    /** In lower case. */
    public static String checkedName(String name) {
        return Inputs.name(name, "an invariant");
    }

    /** The query whose rows are its breaches. NULL breaks a condition, so that a misspelt attribute cannot pass. */
    public static String breaches(Invariant invariant) {
        String sql = invariant.sql();
        if (SELECT.matcher(sql).lookingAt()) {
            return sql;
        }
        return "SELECT count(*) AS offenders, min(name, " + MAX_NAMED + ") AS hosts FROM hosts WHERE "
                + Fragments.expression(sql) + " IS NOT TRUE HAVING count(*) > 0";
    }
}
