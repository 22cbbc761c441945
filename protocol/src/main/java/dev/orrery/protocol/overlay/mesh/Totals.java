package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The totals that a parent sends a child, which would compute them with different rounding: see {@link SubtreeStates}.
 *
 * @param byQuery never changed once it is here
 */
record Totals(Map<Long, Total> byQuery) {
    static final Totals NONE = new Totals(Map.of());

    /** @param sides a hash of the two sides' states that it is the merge of */
    record Total(long sides, Cell cell) {
        long hash() {
            return Hashes.of(sides, cell.hash());
        }
    }

    @Nullable
    Total get(long queryId) {
        return byQuery.get(queryId);
    }

    Stream<Cell> cells() {
        return byQuery.values().stream().map(Total::cell);
    }

    Totals map(BiFunction<Long, Cell, Cell> change) {
        NavigableMap<Long, Total> totals = new TreeMap<>(byQuery);
        totals.replaceAll((id, total) -> new Total(total.sides, change.apply(id, total.cell)));
        return new Totals(totals);
    }

    long hash() {
        long sum = 0;
        for (Map.Entry<Long, Total> entry : byQuery.entrySet()) {
            sum += Hashes.of(entry.getKey(), entry.getValue().hash());
        }
        return sum;
    }

    /** @param side the states that the same update leaves the child with */
    void writeChanges(Totals before, Cells side, ByteWriter out) {
        SortedSet<Long> changed = new TreeSet<>(byQuery.keySet());
        changed.addAll(before.byQuery.keySet());
        changed.removeIf(id -> Objects.equals(hashOf(id), before.hashOf(id)));
        out.list(changed, (id, to) -> {
            Total total = get(id);
            CellChanges.write(before.base(id, side), total == null ? null : total.cell, to.fixed64(id));
            if (total != null) {
                to.fixed64(total.sides);
            }
        });
    }

    Totals readChanges(Cells side, ByteReader in) {
        int changes = in.upTo(2 * Catalog.MAX_CELLS);
        if (changes == 0) {
            return this;
        }
        NavigableMap<Long, Total> totals = new TreeMap<>(byQuery);
        Set<Long> seen = new HashSet<>();
        for (int i = 0; i < changes; i++) {
            long id = CellChanges.readNewId(seen, in);
            Cell cell = CellChanges.read(base(id, side), in);
            totals.compute(id, (key, old) -> cell == null ? null : new Total(in.fixed64(), cell));
        }
        if (totals.size() > Catalog.MAX_CELLS) {
            throw new MalformedException("a link has more totals than there can be queries");
        }
        return new Totals(totals);
    }

    private @Nullable Long hashOf(long queryId) {
        Total total = get(queryId);
        return total == null ? null : total.hash();
    }

    /** A first total is sent as a patch to the parent's side, which has most of its rows. */
    private @Nullable Cell base(long queryId, Cells side) {
        Total total = get(queryId);
        return total == null ? side.get(queryId) : total.cell;
    }
}
