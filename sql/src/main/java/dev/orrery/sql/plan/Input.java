package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.SortKey;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The steps that turn one host into the rows that a SELECT sees. A SELECT that reads no hosts starts from one empty
 * row. Each step takes a row, fills some of its slots and passes on any number of rows. All other tables are small and
 * local, so a join needs nothing from other hosts.
 */
final class Input {
    private static final int MAX_STEPS = 200;

    sealed interface Step {}

    /** Each row of a table that meets the condition, in the slots from {@code first}. */
    record Join(
            int table,
            int first,
            int width,
            boolean left,
            @Nullable Expr on) implements Step {}

    /** The items of lists, side by side; then, if {@code numbered}, their position. */
    record Unnest(
            List<Expr> lists,
            boolean numbered,
            int first,
            boolean left,
            @Nullable Expr on) implements Step {}

    /** Each list of a list of lists. */
    record Rows(Expr rows, int first) implements Step {}

    record Filter(Expr condition) implements Step {}

    /** The columns of a subquery that is not grouped. */
    record Let(List<Expr> values, int first) implements Step {}

    /**
     * Marks the start and end of the steps for hosts on the right of a LEFT JOIN. Rows that no host matches are added
     * at the end.
     */
    enum Outer implements Step {
        ENTER,
        MATCH
    }

    private final SqlText text;
    private final List<Step> steps = new ArrayList<>();
    private final Map<FromScope.Shadow, Integer> shadowed = new LinkedHashMap<>();
    private List<SortKey> order = List.of();
    private int slots;
    private boolean readsHosts;

    Input(SqlText text) {
        this.text = text;
    }

    static Expr field(String name, int slot, int position) {
        return Expr.leaf(Expr.Kind.FIELD, name, new Value.Int(slot), position, position);
    }

    /** Allocates that many slots, and returns the first. A later step gets later slots. */
    int allocate(int count) {
        slots += count;
        return slots - count;
    }

    void add(Step step, int position) {
        if (steps.size() == MAX_STEPS) {
            throw text.error(position, "FROM has too many joins and subqueries", "simplify it");
        } else if (step == Outer.ENTER && isOuter()) {
            throw text.error(position, "hosts is on the right of two LEFT JOINs", "group the inner one in a subquery");
        }
        steps.add(step);
    }

    void addHosts(int position) {
        if (readsHosts) {
            throw text.error(
                    position,
                    "joining hosts to hosts would need every row in one place",
                    "give one side a GROUP BY, DISTINCT or LIMIT, as in JOIN (SELECT zone, max(load) AS top FROM hosts"
                            + " GROUP BY zone) USING (zone), or use IN (SELECT ...)");
        }
        readsHosts = true;
    }

    /** Rows keep the order of a subquery's ORDER BY. */
    void orderFirstBy(List<SortKey> keys) {
        order = Stream.concat(keys.stream(), order.stream()).toList();
    }

    /** A total order of the rows, so that an answer does not depend on how states merged. */
    List<SortKey> ties(int position) {
        List<SortKey> ties = new ArrayList<>(order);
        Expr ordinal = field("", ordinalSlot(), position);
        if (readsHosts) {
            ties.add(SortKey.ascending(Expr.column("name", ordinal)));
        }
        if (numbersRows()) {
            ties.add(SortKey.ascending(ordinal));
        }
        return ties;
    }

    /** Whether a host may make several rows, so that the last of the {@link #ties} is a row's number. */
    boolean numbersRows() {
        return steps.stream().anyMatch(step -> step instanceof Join || step instanceof Unnest || step instanceof Rows);
    }

    /** The slot that numbers the rows of one host. */
    int ordinalSlot() {
        return slots;
    }

    /** How many slots come before the host's own columns. */
    int width() {
        return steps.isEmpty() ? 0 : slots + 1;
    }

    /** The join that fills a slot. */
    Join joinAt(int slot) {
        for (Step step : steps) {
            if (step instanceof Join join && slot >= join.first && slot < join.first + join.width) {
                return join;
            }
        }
        throw new IllegalArgumentException("no join fills slot " + slot);
    }

    List<Step> steps() {
        return steps;
    }

    Map<FromScope.Shadow, Integer> shadowed() {
        return shadowed;
    }

    boolean readsHosts() {
        return readsHosts;
    }

    boolean isOuter() {
        return steps.contains(Outer.ENTER);
    }
}
