package dev.orrery.sql.plan;

import dev.orrery.api.SqlException;
import dev.orrery.sql.State;
import dev.orrery.sql.eval.Range;
import dev.orrery.sql.eval.SubqueryTable;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The states and result tables of a query's blocks that are known so far, by block number. It is not modified once it
 * has been shared.
 */
final class BlockStates {
    /** What a host knows before it has seen any state. */
    static final BlockStates NONE = new BlockStates(0);

    private final @Nullable State[] states;
    private final @Nullable SubqueryTable[] tables;
    private final Set<String> warnings = new LinkedHashSet<>();
    private Map<Integer, Range> hashes = Map.of();
    private Map<Integer, Range> pins = Map.of();
    private @Nullable SqlException failure;
    private boolean settling;

    BlockStates(int blocks) {
        this.states = new State[blocks];
        this.tables = new SubqueryTable[blocks];
    }

    BlockStates copy() {
        BlockStates copy = new BlockStates(tables.length);
        System.arraycopy(states, 0, copy.states, 0, states.length);
        System.arraycopy(tables, 0, copy.tables, 0, tables.length);
        copy.warnings.addAll(warnings);
        copy.hashes = hashes;
        copy.pins = pins;
        copy.failure = failure;
        copy.settling = settling;
        return copy;
    }

    /** A key that is equal for two instances if hosts would compute the same states from either. */
    Object identity() {
        return hashes;
    }

    /**
     * The range that matches exactly the tables that the block's hosts read directly, or the empty range if a table is
     * unknown.
     */
    Range pin(Block block) {
        return pins.getOrDefault(block.number(), Range.EMPTY);
    }

    /** Both are by number: {@code sent} has a pin for each table that hosts read, and {@code lifted} one for each block. */
    void pin(Map<Integer, Range> sent, Map<Integer, Range> lifted) {
        hashes = sent;
        pins = lifted;
    }

    @Nullable
    State[] states() {
        return states;
    }

    @Nullable
    SubqueryTable[] tables() {
        return tables;
    }

    boolean knows(BitSet numbers) {
        return numbers.stream().allMatch(number -> tables[number] != null);
    }

    Set<String> warnings() {
        return warnings;
    }

    void fail(SqlException cause) {
        failure = failure == null ? cause : failure;
    }

    /** Throws the error that prevented a table from being computed, if there was one. */
    BlockStates checked() {
        if (failure != null) {
            throw new SqlException(String.valueOf(failure.getMessage()), failure.position());
        }
        return this;
    }

    boolean isSettling() {
        return settling;
    }

    void unsettle() {
        settling = true;
    }
}
