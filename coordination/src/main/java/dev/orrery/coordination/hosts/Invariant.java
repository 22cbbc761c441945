package dev.orrery.coordination.hosts;

import dev.orrery.coordination.support.Inputs;
import dev.orrery.protocol.Names;
import java.util.regex.Pattern;

/** An invariant is a standing query whose rows are its breaches, so that it has none while it holds. */
public final class Invariant {
    private static final String PREFIX = "check.";
    private static final int MAX_NAMED = 100;
    private static final Pattern SELECT = Pattern.compile(
            "(?:\\s|--[^\\n]*+|/\\*.*?\\*/)*+(?:select|from)\\b", Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    private Invariant() {}

    /** The name of its standing query. */
    public static String queryName(String name) {
        Names.query(name);
        return Names.query(PREFIX + name);
    }

    /**
     * Its standing query. A SELECT stands as it is. A condition must be true on every host: NULL breaks it, so that a
     * misspelt attribute cannot pass.
     */
    public static String sql(String invariant) {
        if (SELECT.matcher(invariant).lookingAt()) {
            return invariant;
        }
        return "SELECT count(*) AS offenders, min(name, " + MAX_NAMED + ") AS hosts FROM hosts WHERE "
                + Inputs.expression(invariant) + " IS NOT TRUE HAVING count(*) > 0";
    }
}
