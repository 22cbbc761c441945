package dev.orrery.sql.plan;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.sql.eval.Range;
import dev.orrery.sql.eval.SubqueryTable;
import dev.orrery.sql.fold.Tuples;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Encodes the subquery results that are sent to hosts for each pass: those that hosts cannot compute from the SQL
 * alone.
 */
final class SentTables {
    static final int MAX_BYTES = 1 << 20;

    private final List<Block> blocks;
    private final List<BitSet> byPass;
    private final int maxRows;

    SentTables(List<Block> blocks, List<BitSet> byPass, int maxRows) {
        this.blocks = blocks;
        this.byPass = byPass;
        this.maxRows = maxRows;
    }

    /** What the hosts of a pass must be told: nothing in the first, then its number and the tables that it reads. */
    byte[] write(int pass, BlockStates known) {
        if (pass == 1) {
            return new byte[0];
        }
        ByteWriter out = new ByteWriter().u8(pass);
        byPass.get(pass - 1).stream().forEach(number -> write(Objects.requireNonNull(known.tables()[number]), out));
        if (out.size() > MAX_BYTES) {
            throw new SqlException(
                    "the results of the subqueries, which go to every host, are larger than the limit of 1 MiB;"
                            + " select fewer rows or columns in them",
                    -1);
        }
        return out.toByteArray();
    }

    /** The pass that {@link #write} wrote. */
    int passOf(byte[] bindings) {
        int pass = bindings.length == 0 ? 1 : bindings[0];
        if (bindings.length > MAX_BYTES || (bindings.length > 0 && (pass < 2 || pass > byPass.size()))) {
            throw new MalformedException("the bindings are of no pass of this query");
        }
        return pass;
    }

    BlockStates read(byte[] bindings, BlockStates constants) {
        if (bindings.length == 0) {
            return constants;
        }
        BlockStates known = constants.copy();
        ByteReader in = new ByteReader(bindings);
        in.u8();
        byPass.get(passOf(bindings) - 1).stream().forEach(number -> {
            int width = blocks.get(number).plan().finisher.columns().size();
            List<Value[]> rows = in.list(row -> Tuples.read(row, width));
            if (rows.size() > maxRows) {
                throw new MalformedException("a table has more rows than its limit");
            }
            known.tables()[number] = new SubqueryTable(rows, in.list(row -> Tuples.read(row, width)));
        });
        in.end();
        return known;
    }

    /** Records the tables' hashes, by which a {@link BindingStamp} tells whether a host used these same tables. */
    void pin(BlockStates known) {
        Map<Integer, Range> tables = new HashMap<>();
        byPass.stream()
                .flatMapToInt(BitSet::stream)
                .forEach(number -> tables.computeIfAbsent(number, absent -> {
                    SubqueryTable table = known.tables()[number];
                    return table == null ? Range.EMPTY : Range.pinned(write(table, new ByteWriter()));
                }));
        Map<Integer, Range> lifted = new HashMap<>();
        for (Block block : blocks) {
            if (block.pass() > 1 && known.knows(block.plan().reads.lifting())) {
                ByteWriter pins = new ByteWriter();
                block.plan().reads.pinned().stream()
                        .forEach(
                                number -> tables.getOrDefault(number, Range.ALL).write(pins));
                lifted.put(block.number(), Range.pinned(pins));
            }
        }
        known.pin(tables, lifted);
    }

    private static ByteWriter write(SubqueryTable table, ByteWriter out) {
        return out.list(table.rows(), Tuples::write).list(table.fallback(), Tuples::write);
    }
}
