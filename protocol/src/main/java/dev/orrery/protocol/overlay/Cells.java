package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.host.NodeLog;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An immutable map from query ids to cells, in the order of the ids. */
public final class Cells {
    public static final Cells NONE = new Cells(new long[0], new Cell[0]);

    /** Room for a small state of every query. With it a row, or a mesh's states and totals, fits one message. */
    public static final long MAX_BYTES = 17 << 20;

    private final long[] ids;
    private final Cell[] cells;

    private Cells(long[] ids, Cell[] cells) {
        this.ids = ids;
        this.cells = cells;
    }

    public static Cells of(NavigableMap<Long, Cell> map) {
        long[] ids = new long[map.size()];
        int i = 0;
        for (long id : map.keySet()) {
            ids[i++] = id;
        }
        return new Cells(ids, map.values().toArray(new Cell[0]));
    }

    public NavigableMap<Long, Cell> toMap() {
        NavigableMap<Long, Cell> map = new TreeMap<>();
        for (int i = 0; i < ids.length; i++) {
            map.put(ids[i], cells[i]);
        }
        return map;
    }

    /** The same ids with other cells, by position; null if there is no such position. */
    public @Nullable Cells with(Map<Integer, Cell> replacements) {
        Cell[] replaced = cells.clone();
        for (Map.Entry<Integer, Cell> replacement : replacements.entrySet()) {
            if (replacement.getKey() >= replaced.length) {
                return null;
            }
            replaced[replacement.getKey()] = replacement.getValue();
        }
        return new Cells(ids, replaced);
    }

    /** With each cell replaced; the same object if none changes. */
    @SuppressWarnings("ReferenceEquality")
    public Cells map(BiFunction<Long, Cell, Cell> change) {
        Cell[] changed = cells;
        for (int i = 0; i < ids.length; i++) {
            Cell cell = change.apply(ids[i], cells[i]);
            if (cell != cells[i]) {
                changed = changed == cells ? cells.clone() : changed;
                changed[i] = cell;
            }
        }
        return changed == cells ? this : new Cells(ids, changed);
    }

    public Stream<Cell> stream() {
        return Arrays.stream(cells);
    }

    public boolean hasDropped() {
        for (Cell cell : cells) {
            if (cell.isDropped()) {
                return true;
            }
        }
        return false;
    }

    public int size() {
        return ids.length;
    }

    public long idAt(int index) {
        return ids[index];
    }

    public Cell at(int index) {
        return cells[index];
    }

    /** Negative if the id is absent. */
    public int indexOf(long id) {
        return Arrays.binarySearch(ids, id);
    }

    public @Nullable Cell get(long id) {
        int index = indexOf(id);
        return index < 0 ? null : cells[index];
    }

    public boolean hasSameIds(Cells other) {
        return Arrays.equals(ids, other.ids);
    }

    /** Reports each id whose cell is not the same in both. */
    public void forEachDifference(Cells other, LongConsumer action) {
        for (int i = 0; i < ids.length; i++) {
            Cell theirs = other.get(ids[i]);
            if (theirs == null || theirs.hash() != cells[i].hash() || theirs.isDropped() != cells[i].isDropped()) {
                action.accept(ids[i]);
            }
        }
        for (long id : other.ids) {
            if (indexOf(id) < 0) {
                action.accept(id);
            }
        }
    }

    public long hash() {
        long sum = 0;
        for (int i = 0; i < ids.length; i++) {
            sum += Hashes.of(ids[i], cells[i].hash());
        }
        return sum;
    }

    public long sizeBytes() {
        long sum = 0;
        for (Cell cell : cells) {
            sum += cell.sizeBytes() + Long.BYTES;
        }
        return sum;
    }

    /** These cells, less the largest ones if they pass {@link #MAX_BYTES}. Answers name those hosts as missing. */
    public Cells fitting(NodeLog log) {
        long excess = sizeBytes() - MAX_BYTES;
        if (excess <= 0) {
            return this;
        }
        NavigableMap<Long, Cell> kept = toMap();
        while (excess > 0) {
            Map.Entry<Long, Cell> largest = Collections.max(
                    kept.entrySet(),
                    Comparator.comparingLong(entry -> entry.getValue().sizeBytes()));
            excess -= largest.getValue().sizeBytes();
            kept.remove(largest.getKey());
        }
        log.warn(
                "room",
                "the standing queries' states take more than " + (MAX_BYTES >> 20) + " MiB together, so the largest "
                        + (size() - kept.size()) + " are not sent; uninstall some, or have them select less");
        return of(kept);
    }

    public void write(ByteWriter out) {
        out.varint(ids.length);
        for (int i = 0; i < ids.length; i++) {
            cells[i].write(out.fixed64(ids[i]));
        }
    }

    public static Cells read(ByteReader in) {
        NavigableMap<Long, Cell> map = new TreeMap<>();
        for (int left = in.upTo(Catalog.MAX_CELLS); left > 0; left--) {
            map.put(in.fixed64(), Cell.read(in));
        }
        return of(map);
    }
}
