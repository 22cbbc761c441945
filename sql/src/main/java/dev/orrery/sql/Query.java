package dev.orrery.sql;

import dev.orrery.sql.plan.Plan;
import dev.orrery.sql.plan.Planner;
import dev.orrery.sql.plan.States;
import dev.orrery.sql.syntax.Select;
import dev.orrery.sql.syntax.SelectParser;
import dev.orrery.sql.syntax.SqlText;
import java.util.List;

/**
 * A compiled query, as three functions: {@link #lift} a host to a state, {@link #merge} states, and {@link #finish} a
 * state into rows. However the hosts are split and merged, the answer is that of one table holding them all.
 *
 * <p>A query is immutable and safe to share among threads.
 */
public final class Query {
    /** The table that a query reads. */
    public enum Source {
        HOSTS,
        CHILDREN
    }

    private final String sql;
    private final Plan plan;
    private final States states;

    private Query(SqlText text, Select select, Limits limits) {
        this.sql = text.sql();
        this.plan = Planner.plan(text, select);
        this.states = new States(plan, limits);
    }

    /**
     * Compiles a SELECT.
     *
     * @throws SqlException if it is invalid or unsupported
     */
    public static Query compile(String sql, Limits limits) {
        SqlText text = new SqlText(sql);
        return new Query(text, SelectParser.select(text), limits);
    }

    /**
     * Compiles a bare condition, for {@link #matches}. As a query, it gives the names of the hosts that match.
     *
     * @throws SqlException if it is invalid or unsupported
     */
    public static Query filter(String predicate) {
        SqlText text = new SqlText(predicate);
        return new Query(text, SelectParser.condition(text), Limits.ONE_OFF);
    }

    /** The text that was compiled. */
    public String sql() {
        return sql;
    }

    public Source source() {
        return plan.source();
    }

    /** Whether a change to the column can change a host's state. */
    public boolean reads(String lowerCaseColumn) {
        return plan.reads(lowerCaseColumn);
    }

    /** Whether the host passes the filter or WHERE clause. One that runs out of steps does not. */
    public boolean matches(Host host) {
        return plan.matches(host);
    }

    /** The state of one host. What goes wrong is carried in the state, for {@link #finish} to report. */
    public State lift(Host host) {
        return states.lift(host);
    }

    /** The state of all the hosts of the given states, which must share none. No states give the state of no hosts. */
    public State merge(List<State> parts) {
        return states.merge(parts);
    }

    /**
     * The answer.
     *
     * @throws SqlException if the state passed a limit
     */
    public Result finish(State state) {
        return states.finish(state);
    }

    /** The state's bytes, never more than the limit. Equal states give equal bytes. */
    public byte[] encode(State state) {
        return states.encode(state);
    }

    /**
     * Reads what {@link #encode} wrote for the same SQL. Whatever it accepts is safe to merge and finish.
     *
     * @throws dev.orrery.sql.bytes.MalformedException for other bytes
     */
    public State decode(byte[] bytes) {
        return states.decode(bytes);
    }

    @Override
    public String toString() {
        return sql;
    }
}
