package dev.orrery.coordination.hosts;

import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;

import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.base.Inputs;
import dev.orrery.sql.plan.Fragments;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.random.RandomGenerator;

/**
 * Chooses lightly loaded hosts. Callers that all take the minimum of the same stale loads all land on one host, so this
 * draws from the better half instead, each host with a chance that falls in a straight line with its rank. Among n
 * hosts, none then gets more than about 4/n of the work, and the worse half gets none.
 */
public final class Placement {
    private static final int MAX_COUNT = 1000;
    private static final int MAX_SPREAD_CANDIDATES = 10_000;

    private static final List<String> COLUMNS = List.of("name", "value");
    private static final int NAME = 0;
    private static final int COST = 1;
    private static final int GROUP = 2;

    private final String sql;
    private final int count;

    /**
     * Throws {@link SqlException} if an expression is not valid.
     *
     * @param by a number, of which less is better
     * @param where a condition; empty holds everywhere
     * @param spread unless empty, an expression whose values the chosen hosts are to share as little as they can
     */
    public Placement(String by, String where, long count, String spread) {
        this.count = (int) Inputs.within(count, 1, MAX_COUNT, "the count");
        String cost = Fragments.expression(by) + " + 0";
        int candidates = spread.isEmpty() ? 2 * MAX_COUNT : MAX_SPREAD_CANDIDATES;
        this.sql = "SELECT name, " + cost + ", " + Fragments.condition(spread) + " FROM hosts WHERE "
                + Fragments.condition(where) + " AND " + cost + " IS NOT NULL ORDER BY 2 LIMIT " + candidates;
    }

    /** What to ask the fleet. */
    public String sql() {
        return sql;
    }

    /** Distinct hosts, with their values, from the answer to {@link #sql}. */
    public Answer choose(Answer loads, RandomGenerator random) {
        if (loads.rows().size() < count) {
            throw new OrreryException(
                    NOT_FOUND,
                    "cannot place " + count + ": only " + loads.rows().size() + " of " + loads.hosts()
                            + " hosts match and have a number to go by"
                            + (loads.coverage().isComplete()
                                    ? ""
                                    : "; " + loads.coverage().describeGaps())
                            + (loads.warnings().isEmpty() ? "" : "; " + String.join("; ", loads.warnings())));
        }
        List<List<Value>> left = new ArrayList<>(loads.rows());
        // The sort is stable, so hosts with equal values keep a random order.
        Collections.shuffle(left, new Random(random.nextLong()));
        left.sort(Comparator.comparingDouble(row -> ((Value.Numeric) row.get(COST)).doubleValue()));
        List<List<Value>> chosen = new ArrayList<>();
        List<List<Value>> unusedGroups = new ArrayList<>();
        while (chosen.size() < count) {
            if (unusedGroups.isEmpty()) {
                unusedGroups.addAll(left);
            }
            List<Value> host = unusedGroups.get(rank(unusedGroups.size(), random));
            chosen.add(List.of(host.get(NAME), host.get(COST)));
            left.remove(host);
            unusedGroups.removeIf(other -> other.get(GROUP).equals(host.get(GROUP)));
        }
        return loads.withRows(COLUMNS, chosen);
    }

    /** The lesser of two different places in a pool one too long has a chance that falls in a straight line. */
    private static int rank(int hosts, RandomGenerator random) {
        int pool = Math.min(hosts, Math.max(2, (hosts + 1) / 2));
        int first = random.nextInt(pool + 1);
        int second = random.nextInt(pool);
        return Math.min(first, second < first ? second : second + 1);
    }
}
