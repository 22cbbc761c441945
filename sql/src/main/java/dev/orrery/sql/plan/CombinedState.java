package dev.orrery.sql.plan;

import dev.orrery.api.SqlException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.Host;
import dev.orrery.sql.Limits;
import dev.orrery.sql.State;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.Range;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Packs the states of several blocks into one: those of one pass, or for a standing query those of every pass. A single
 * block's state is used as it is, with no wrapper.
 */
final class CombinedState {
    /** Room for a part's length, and for a state that only says that it failed. */
    private static final int PART_BYTES = 8;

    private static final BindingStamp UNSTAMPED = new BindingStamp(List.of());

    private record Parts(List<State> states, List<BindingStamp> stamps, long work) implements State {}

    private final List<Block> blocks;
    private final boolean stamped;
    private final int maxBytes;
    private final long room;
    private final @Nullable States only;

    /** The blocks are in the order of their passes. Those of a standing query are {@code stamped}. */
    CombinedState(List<Block> blocks, boolean stamped, Limits limits) {
        this.blocks = blocks;
        this.stamped = stamped;
        this.maxBytes = limits.maxStateBytes();
        long ranges = stamped ? blocks.stream().mapToLong(BindingStamp::width).sum() : 0;
        this.room = maxBytes - (long) PART_BYTES * blocks.size() - Range.MAX_BYTES * ranges;
        this.only = blocks.size() == 1 ? blocks.get(0).states() : null;
        if (room < 0) {
            throw new SqlException("the query has too many subqueries for the limit on its state; simplify it", -1);
        }
    }

    /**
     * Computes one host's state. A block whose input tables are not yet known gets an empty state, with a stamp that
     * matches no bindings.
     */
    State lift(Host host, BlockStates known) {
        Context context = new Context(Context.HOST_STEPS).reading(known.tables());
        if (only != null) {
            return only.lift(host, context);
        }
        List<State> parts = new ArrayList<>(blocks.size());
        List<BindingStamp> stamps = new ArrayList<>(blocks.size());
        for (Block block : blocks) {
            if (!isStamped(block)) {
                parts.add(block.states().lift(host, context));
                stamps.add(UNSTAMPED);
            } else if (known.pin(block).equals(Range.EMPTY)) {
                parts.add(block.states().merge(List.of()));
                stamps.add(BindingStamp.of(block, Range.EMPTY));
            } else {
                context.forgetRanges();
                parts.add(block.states().lift(host, context));
                stamps.add(BindingStamp.lifted(block, known, context));
            }
        }
        return new Parts(fitted(parts), stamps, Math.min(context.spent(), Context.HOST_STEPS));
    }

    State merge(List<State> states) {
        if (only != null) {
            return only.merge(states);
        }
        List<State> parts = new ArrayList<>(blocks.size());
        List<BindingStamp> stamps = new ArrayList<>(blocks.size());
        for (int i = 0; i < blocks.size(); i++) {
            List<State> sameBlock = new ArrayList<>(states.size());
            List<BindingStamp> theirStamps = new ArrayList<>(states.size());
            for (State state : states) {
                sameBlock.add(((Parts) state).states.get(i));
                theirStamps.add(((Parts) state).stamps.get(i));
            }
            Block block = blocks.get(i);
            parts.add(block.states().merge(sameBlock));
            stamps.add(isStamped(block) ? BindingStamp.merge(block, theirStamps) : UNSTAMPED);
        }
        return new Parts(fitted(parts), stamps, 0);
    }

    byte[] encode(State state) {
        if (only != null) {
            return only.encode(state);
        }
        ByteWriter out = new ByteWriter();
        List<State> parts = fitted(((Parts) state).states);
        for (int i = 0; i < blocks.size(); i++) {
            ((Parts) state).stamps.get(i).write(out);
            out.bytes(blocks.get(i).states().encode(parts.get(i)));
        }
        return out.toByteArray();
    }

    State decode(byte[] bytes) {
        if (only != null) {
            return only.decode(bytes);
        } else if (bytes.length > maxBytes) {
            throw new MalformedException("a state is larger than its limit");
        }
        ByteReader in = new ByteReader(bytes);
        List<State> parts = new ArrayList<>(blocks.size());
        List<BindingStamp> stamps = new ArrayList<>(blocks.size());
        for (Block block : blocks) {
            stamps.add(isStamped(block) ? BindingStamp.read(block, in) : UNSTAMPED);
            parts.add(block.states().decode(in.bytes()));
        }
        in.end();
        return new Parts(parts, stamps, 0);
    }

    /** Null if there are several blocks. */
    @Nullable
    States singleBlock() {
        return only;
    }

    /** Puts each block's state at the block's number. */
    void split(State state, @Nullable State[] into) {
        for (int i = 0; i < blocks.size(); i++) {
            into[blocks.get(i).number()] = only != null ? state : ((Parts) state).states.get(i);
        }
    }

    /**
     * Whether every host in a standing query's state would compute the same state for the wanted blocks from the known
     * tables.
     */
    boolean fits(State state, Predicate<Block> wanted, BlockStates known) {
        Context context = new Context(Context.HOST_STEPS).reading(known.tables());
        for (int i = 0; only == null && i < blocks.size(); i++) {
            if (wanted.test(blocks.get(i)) && !((Parts) state).stamps.get(i).fits(blocks.get(i), known, context)) {
                return false;
            }
        }
        return true;
    }

    private boolean isStamped(Block block) {
        return stamped && block.pass() > 1;
    }

    /**
     * Marks as failed the parts that exceed the size limit. Earlier passes get room first. If a later pass could fail
     * an earlier one, it would lose its input tables, shrink, get them back and grow again, for ever.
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
