package dev.orrery.sql.plan;

import dev.orrery.api.SqlException;
import dev.orrery.sql.Host;
import dev.orrery.sql.Result;
import dev.orrery.sql.State;
import java.util.List;

/**
 * One round trip of a one-off query to the hosts. The asking agent starts with {@link Query#firstPass}, and sends its
 * {@link #bindings} with the SQL. It gives the merged state to {@link #next}, or after the last pass to {@link
 * #finish}. A host rebuilds the pass with {@link Query#pass}, and uses it only to lift, merge, encode and decode.
 *
 * <p>A pass is immutable and safe to share among threads.
 */
public final class Pass {
    /** The most that {@link #bindings} returns. */
    public static final int MAX_BINDINGS_BYTES = SentTables.MAX_BYTES;

    private final QueryProgram program;
    private final int number;
    private final CombinedState states;
    private final BlockStates known;
    private final byte[] bindings;

    Pass(QueryProgram program, int number, BlockStates known, byte[] bindings) {
        this.program = program;
        this.number = number;
        this.states = program.pass(number);
        this.known = known;
        this.bindings = bindings;
    }

    /** What hosts need to know of earlier passes. It is empty in the first. */
    public byte[] bindings() {
        return bindings.clone();
    }

    public State lift(Host host) {
        return states.lift(host, known);
    }

    public State merge(List<State> parts) {
        return states.merge(parts);
    }

    public byte[] encode(State state) {
        return states.encode(state);
    }

    public State decode(byte[] bytes) {
        return states.decode(bytes);
    }

    public boolean isLast() {
        return number == program.passes();
    }

    /**
     * The pass that follows, given the state of all the hosts in this one.
     *
     * @throws SqlException if a subquery failed, or passed a limit
     */
    public Pass next(State state) {
        if (isLast()) {
            throw new IllegalStateException("the last pass has no next");
        }
        BlockStates after = program.after(number, known, state);
        return new Pass(program, number + 1, after, program.sent().write(number + 1, after));
    }

    /**
     * The answer, given the state of all the hosts in the last pass.
     *
     * @throws SqlException if the state passed a limit
     */
    public Result finish(State state) {
        if (!isLast()) {
            throw new IllegalStateException("only the last pass can finish");
        }
        return program.finish(program.with(number, known, state));
    }

    /** As {@link Query#explain()}, with the sizes of this pass's state and of those before it. */
    public Result explain(State state) {
        return program.explain(program.with(number, known, state));
    }
}
