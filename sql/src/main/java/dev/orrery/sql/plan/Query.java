package dev.orrery.sql.plan;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.Result;
import dev.orrery.sql.State;
import dev.orrery.sql.syntax.Arguments;
import dev.orrery.sql.syntax.Select;
import dev.orrery.sql.syntax.SelectParser;
import dev.orrery.sql.syntax.SqlText;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * A compiled query, as three functions: {@link #lift} a host to a state, {@link #merge} states, and {@link #finish} a
 * state into rows. However the hosts are split and merged, the answer is that of one table holding them all.
 *
 * <p>If hosts read the results of subqueries, there are several {@link #passes}. A one-off query takes them in turn, each
 * a {@link Pass}. A standing query keeps them all in one state, and hosts lift with the {@link #bindings} of the latest
 * state of the fleet, so that each pass is exact one round after the one before it.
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
    private final QueryProgram program;
    private final CombinedState states;

    private Query(String sql, QueryProgram program) {
        this.sql = sql;
        this.program = program;
        this.states = program.standing();
    }

    /**
     * Compiles a SELECT that has no parameters and does not ask the time.
     *
     * @throws SqlException if it is invalid or unsupported
     */
    public static Query compile(String sql, Limits limits) {
        return compile(sql, limits, List.of(), null);
    }

    /**
     * Compiles a SELECT.
     *
     * @param parameters a value for each {@code ?}, or for {@code $1}, {@code $2} and so on
     * @param now what {@code now()} gives, or null to refuse it, as a standing query must
     * @throws SqlException if it is invalid or unsupported
     */
    public static Query compile(String sql, Limits limits, List<Value> parameters, @Nullable Instant now) {
        return bound(sql, limits, parameters, now, SelectParser::statement);
    }

    /**
     * Compiles a bare condition, for {@link #matches}. As a query, it gives the names of the hosts that match.
     *
     * @throws SqlException if it is invalid or unsupported, or has a subquery over hosts
     */
    public static Query filter(String predicate) {
        return filter(predicate, List.of(), null);
    }

    /** A {@link #filter(String)} with parameters and a time, as for {@link #compile(String, Limits, List, Instant)}. */
    public static Query filter(String predicate, List<Value> parameters, @Nullable Instant now) {
        Query filter = bound(predicate, Limits.ONE_OFF, parameters, now, SelectParser::condition);
        filter.program.checkFilter();
        return filter;
    }

    /**
     * Compiles twice: as written, so that errors point into the user's text, and then with the parameters filled in, as
     * other hosts will see it.
     */
    private static Query bound(
            String sql,
            Limits limits,
            List<Value> parameters,
            @Nullable Instant now,
            BiFunction<SqlText, Arguments, Select> parser) {
        SqlText text = new SqlText(sql);
        Arguments arguments = new Arguments(text, parameters, now);
        QueryProgram program = new QueryProgram(text, parser.apply(text, arguments), limits);
        return arguments.isEmpty()
                ? new Query(sql, program)
                : bound(arguments.boundSql(), limits, List.of(), null, parser);
    }

    /** The text, with any parameters and the time written in as literals. Compiled alone, it gives the same query. */
    public String sql() {
        return sql;
    }

    public Source source() {
        return program.source();
    }

    /**
     * The positions, from 0, of the answer's columns that tell its rows apart: those that depend only on the keys of the
     * outermost GROUP BY, or with DISTINCT all. None if {@code *} stands for attributes.
     */
    public List<Integer> keyColumns() {
        return program.keyColumns();
    }

    /** Whether a change to the column can change a host's state. */
    public boolean reads(String lowerCaseColumn) {
        return program.reads(lowerCaseColumn);
    }

    /** Whether the host passes the filter. One that runs out of steps does not. */
    public boolean matches(Host host) {
        return program.matches(host);
    }

    /** The state of one host. What goes wrong is carried in the state, for {@link #finish} to report. */
    public State lift(Host host) {
        return states.lift(host, program.constants());
    }

    /** The state of one host, for a standing query of several passes. */
    public State lift(Host host, Bindings bindings) {
        return bindings.equals(Bindings.NONE) ? lift(host) : states.lift(host, bindings.progress);
    }

    /**
     * The subquery results that hosts should use next, given the state of the whole fleet. A failed subquery is
     * reported later, by {@code finish}.
     */
    public Bindings bindings(State fleet) {
        return passes() == 1 ? Bindings.NONE : new Bindings(program.bind(fleet));
    }

    /** The state of all the hosts of the given states, which must share none. No states give the state of no hosts. */
    public State merge(List<State> parts) {
        return states.merge(parts);
    }

    /**
     * The answer over the whole fleet, or with one pass over any hosts.
     *
     * @throws SqlException if the state passed a limit
     */
    public Result finish(State state) {
        return program.finish(state, program.bind(state), true);
    }

    /**
     * The answer over a zone, given the bindings of the whole fleet.
     *
     * @throws SqlException if the state passed a limit
     */
    public Result finish(State zone, Bindings fleet) {
        return fleet.equals(Bindings.NONE) ? finish(zone) : program.finish(zone, fleet.progress, false);
    }

    /** The state's bytes, never more than the limit. Equal states give equal bytes. */
    public byte[] encode(State state) {
        return states.encode(state);
    }

    /**
     * Reads what {@link #encode} wrote for the same SQL. Whatever it accepts is safe to merge and finish.
     *
     * @throws dev.orrery.base.MalformedException for other bytes
     */
    public State decode(byte[] bytes) {
        return states.decode(bytes);
    }

    /**
     * What to send in place of a standing query's state, if merging it with the others can only give an error: a small
     * failed state, from which other hosts can still tell when the data has shrunk. Empty if the state is needed.
     *
     * @param wasWithheld whether it was replaced the last time, so that data near the threshold is not sent repeatedly
     * @throws dev.orrery.base.MalformedException for bytes that are no state of this query
     */
    public Optional<EncodedState> standIn(EncodedState state, List<EncodedState> others, boolean wasWithheld) {
        States block = singleBlock();
        RowFormat format = block == null ? null : block.rowFormat();
        Overflow overflow = block == null || format == null ? null : Overflow.of(block, format);
        return Optional.ofNullable(overflow == null ? null : overflow.standIn(state, others, wasWithheld));
    }

    /** Null if hosts compute states for more than one SELECT. */
    @Nullable
    States singleBlock() {
        return states.singleBlock();
    }

    /** How many times a one-off query must ask the hosts. */
    public int passes() {
        return program.passes();
    }

    public Pass firstPass() {
        return pass(new byte[0]);
    }

    /**
     * The pass that has the given {@link Pass#bindings}.
     *
     * @throws dev.orrery.base.MalformedException for other bytes
     */
    public Pass pass(byte[] bindings) {
        SentTables sent = program.sent();
        return new Pass(program, sent.passOf(bindings), sent.read(bindings, program.constants()), bindings.clone());
    }

    /**
     * The answer over rows that are all in local memory.
     *
     * @throws SqlException if it passes a limit
     */
    public Result answer(List<? extends Host> rows) {
        Pass pass = firstPass();
        while (true) {
            State state = pass.merge(rows.stream().map(pass::lift).toList());
            if (pass.isLast()) {
                return pass.finish(state);
            }
            pass = pass.next(state);
        }
    }

    /** A row for each SELECT that is run: its pass, what its state holds, and the most bytes that can take. */
    public Result explain() {
        return program.explain(program.constants());
    }

    /** As {@link #explain()}, with the sizes in a standing query's state. */
    public Result explain(State state) {
        return program.explain(program.withAll(program.constants(), state));
    }

    @Override
    public String toString() {
        return sql;
    }
}
