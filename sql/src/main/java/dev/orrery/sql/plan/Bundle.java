package dev.orrery.sql.plan;

import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.SqlException;
import dev.orrery.sql.State;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import dev.orrery.sql.eval.Context;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The states of several blocks as one: those of a pass, or for a standing query those of every pass. The state of a
 * lone block is its own, with nothing around it.
 *
 * <p>For each later pass, a standing state has a stamp, the hash of the tables that its hosts read. States with
 * different stamps still merge, so that there is always an answer, but their stamp then says that it is not exact.
 */
public final class Bundle {
    static final long NO_HOSTS = 0;
    static final long MIXED = 1;

    /** A part's length, and the state that says it failed. */
    private static final int PART_BYTES = 8;

    private static final int STAMP_BYTES = 1 + Long.BYTES;
    private static final int HASHED = 2;

    private record Parts(List<State> states, List<Long> stamps, long work) implements State {}

    private final List<Block> blocks;
    private final int stampCount;
    private final int maxBytes;
    private final long room;
    private final @Nullable States only;

    /** The blocks are in the order of their passes. */
    Bundle(List<Block> blocks, int stampCount, Limits limits) {
        this.blocks = blocks;
        this.stampCount = stampCount;
        this.maxBytes = limits.maxStateBytes();
        this.room = maxBytes - (long) PART_BYTES * blocks.size() - (long) STAMP_BYTES * stampCount;
        this.only = blocks.size() == 1 ? blocks.get(0).states() : null;
        if (room < 0) {
            throw new SqlException("the query has too many subqueries for the limit on its state; simplify it", -1);
        }
    }

    /** A block whose tables are not yet known is lifted as if there were no host. */
    public State lift(Host host, Progress known) {
        Context context = new Context(Context.HOST_STEPS).reading(known.tables());
        if (only != null) {
            return only.lift(host, context);
        }
        List<State> parts = new ArrayList<>(blocks.size());
        for (Block block : blocks) {
            boolean ready = stampCount == 0 || known.stamp(block.pass()) != MIXED;
            parts.add(
                    ready ? block.states().lift(host, context) : block.states().merge(List.of()));
        }
        List<Long> stamps =
                IntStream.range(0, stampCount).mapToObj(i -> known.stamp(i + 2)).toList();
        return new Parts(fitted(parts), stamps, Math.min(context.spent(), Context.HOST_STEPS));
    }

    public State merge(List<State> states) {
        if (only != null) {
            return only.merge(states);
        }
        List<State> parts = new ArrayList<>(blocks.size());
        for (int i = 0; i < blocks.size(); i++) {
            List<State> same = new ArrayList<>(states.size());
            for (State state : states) {
                same.add(((Parts) state).states.get(i));
            }
            parts.add(blocks.get(i).states().merge(same));
        }
        List<Long> stamps = new ArrayList<>(stampCount);
        for (int i = 0; i < stampCount; i++) {
            long stamp = NO_HOSTS;
            for (State state : states) {
                long other = ((Parts) state).stamps.get(i);
                stamp = stamp == NO_HOSTS ? other : other == NO_HOSTS || other == stamp ? stamp : MIXED;
            }
            stamps.add(stamp);
        }
        return new Parts(fitted(parts), stamps, 0);
    }

    public byte[] encode(State state) {
        if (only != null) {
            return only.encode(state);
        }
        ByteWriter out = new ByteWriter();
        for (long stamp : ((Parts) state).stamps) {
            if (stamp == NO_HOSTS || stamp == MIXED) {
                out.varint(stamp);
            } else {
                out.varint(HASHED).fixed64(stamp);
            }
        }
        List<State> parts = fitted(((Parts) state).states);
        for (int i = 0; i < blocks.size(); i++) {
            out.bytes(blocks.get(i).states().encode(parts.get(i)));
        }
        return out.toByteArray();
    }

    public State decode(byte[] bytes) {
        if (only != null) {
            return only.decode(bytes);
        } else if (bytes.length > maxBytes) {
            throw new MalformedException("a state is larger than its limit");
        }
        ByteReader in = new ByteReader(bytes);
        List<Long> stamps = new ArrayList<>(stampCount);
        for (int i = 0; i < stampCount; i++) {
            int kind = in.upTo(HASHED);
            stamps.add(kind == HASHED ? in.fixed64() : kind);
        }
        List<State> parts = new ArrayList<>(blocks.size());
        for (Block block : blocks) {
            parts.add(block.states().decode(in.bytes()));
        }
        in.end();
        return new Parts(parts, stamps, 0);
    }

    /** Puts each block's state at the block's number. */
    void split(State state, @Nullable State[] into) {
        for (int i = 0; i < blocks.size(); i++) {
            into[blocks.get(i).number()] = only != null ? state : ((Parts) state).states.get(i);
        }
    }

    /** Whether every host of a standing state lifted the pass with the tables that are known. */
    boolean agrees(State state, int pass, Progress known) {
        long stamp = pass < 2 ? NO_HOSTS : ((Parts) state).stamps.get(pass - 2);
        return stamp == NO_HOSTS || (stamp != MIXED && stamp == known.stamp(pass));
    }

    /**
     * Fails the parts that do not fit. A later pass never fails an earlier one, or it would lose its tables, shrink,
     * get them back and grow again for ever.
     */
    private List<State> fitted(List<State> parts) {
        long bound = 0;
        for (State part : parts) {
            bound += States.sizeBound(part);
        }
        if (bound <= room) {
            return parts;
        }
        List<State> fitted = new ArrayList<>(parts.size());
        long left = room;
        for (int i = 0; i < parts.size(); i++) {
            State part = blocks.get(i).states().within(parts.get(i), left);
            left -= States.sizeBound(part);
            fitted.add(part);
        }
        return fitted;
    }
}
