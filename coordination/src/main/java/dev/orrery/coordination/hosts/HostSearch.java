package dev.orrery.coordination.hosts;

import dev.orrery.api.SqlException;
import dev.orrery.base.Inputs;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Fragments;
import dev.orrery.sql.plan.Query;

/** What a {@link Locator} is to find. It needs no node, so that any thread may spend the time to compile it. */
public final class HostSearch {
    private static final int MAX_LIMIT = 10_000;

    final String condition;
    final int limit;
    final Query query;

    /** Throws {@link SqlException} if the condition is not valid. */
    public HostSearch(String self, String where, long limit) {
        this.condition = Fragments.condition(where);
        this.limit = (int) Inputs.within(limit, 1, MAX_LIMIT, "the limit");
        this.query = Query.compile(
                "SELECT name FROM hosts WHERE " + condition + " ORDER BY name <> '" + self.replace("'", "''")
                        + "', name LIMIT " + limit,
                Limits.ONE_OFF);
    }
}
