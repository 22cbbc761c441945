package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.CellPatch;
import dev.orrery.protocol.overlay.CellUpdate;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.NameSketch;
import dev.orrery.protocol.overlay.StateAllowance;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What changed in a row after the counter {@code base}. It is applied whole or not at all, so no host ever holds a mix of
 * two versions.
 *
 * @param counts null if the head's counts did not change
 * @param shape null if neither the head's contacts nor the set of queries did
 * @param cells the changed cells, by their positions in the new row
 */
record Delta(
        long lineage,
        long base,
        long counter,
        long stamp,
        int check,
        @Nullable Counts counts,
        @Nullable Shape shape,
        Map<Integer, CellUpdate> cells)
        implements Update {
    /** In the header: more fields follow, with their length. No release sends any yet, and this one skips them. */
    private static final int EXTENDED = 1;

    /** @param names null if they did not change */
    record Counts(
            long members, long failed, long width, @Nullable NameSketch names) {}

    record Shape(Head head, List<Long> queryIds) {
        static Shape read(ByteReader in) {
            Head head = Head.read(in);
            List<Long> ids = in.list(ByteReader::fixed64);
            if (ids.size() > Catalog.MAX_CELLS
                    || !ids.equals(ids.stream().sorted().distinct().toList())) {
                throw new MalformedException("a row has too many states, or they are out of order");
            }
            return new Shape(head, ids);
        }
    }

    Head applyTo(Head held) {
        if (shape != null) {
            return shape.head;
        }
        return counts == null
                ? held
                : held.counting(
                        counts.members,
                        counts.failed,
                        counts.width,
                        Objects.requireNonNullElse(counts.names, held.names()));
    }

    /** Null if the delta needs a cell that is not there, or has a patch that does not fit. */
    @Nullable
    Cells applyTo(Cells held, long heldCounter) {
        Map<Integer, Cell> changed = new HashMap<>();
        for (Map.Entry<Integer, CellUpdate> entry : cells.entrySet()) {
            Cell cell = entry.getValue().applyTo(heldAt(held, entry.getKey()), heldCounter);
            if (cell == null) {
                return null;
            }
            changed.put(entry.getKey(), cell);
        }
        if (shape == null) {
            return held.with(changed);
        }
        NavigableMap<Long, Cell> result = new TreeMap<>();
        for (int i = 0; i < shape.queryIds.size(); i++) {
            long id = shape.queryIds.get(i);
            Cell cell = changed.containsKey(i) ? changed.get(i) : held.get(id);
            if (cell == null) {
                return null;
            }
            result.put(id, cell);
        }
        return Cells.of(result);
    }

    /** The held cell of the query that has a position in the new row. */
    private @Nullable Cell heldAt(Cells held, int index) {
        if (shape == null) {
            return index < held.size() ? held.at(index) : null;
        }
        return index < shape.queryIds.size() ? held.get(shape.queryIds.get(index)) : null;
    }

    @Override
    public long sizeBytes() {
        long bytes = shape == null && (counts == null || counts.names == null) ? 32 : 512;
        for (CellUpdate cell : cells.values()) {
            bytes += cell.sizeBytes();
        }
        return bytes;
    }

    @Override
    public Stream<Cell> wholeCells() {
        return cells.values().stream().filter(Cell.class::isInstance).map(Cell.class::cast);
    }

    @Override
    public Update within(StateAllowance allowance) {
        Map<Integer, CellUpdate> fitting = new TreeMap<>(cells);
        fitting.replaceAll((index, update) -> update instanceof Cell cell ? allowance.fit(cell) : update);
        return new Delta(lineage, base, counter, stamp, check, counts, shape, fitting);
    }

    @Override
    public void write(ByteWriter out) {
        int headPart = shape != null ? 2 : counts != null ? 1 : 0;
        out.varint(1 + (cells.size() * 3L + headPart) * 2)
                .fixed64(lineage)
                .varint(base)
                .varint(counter - base)
                .varint(stamp)
                .varint(check);
        if (shape != null) {
            shape.head.write(out);
            out.list(shape.queryIds, (id, to) -> to.fixed64(id));
        } else if (counts != null) {
            out.varint(counts.members)
                    .varint(counts.failed)
                    .varint(counts.width)
                    .bool(counts.names != null);
            if (counts.names != null) {
                counts.names.write(out);
            }
        }
        cells.forEach((index, cell) -> cell.write(out.varint(index * 2L + (cell instanceof CellPatch ? 1 : 0))));
    }

    static Delta read(int header, ByteReader in) {
        long lineage = in.fixed64();
        long base = Row.number(in);
        long counter = base + Row.number(in);
        long stamp = Row.number(in);
        int check = in.upTo(Short.MAX_VALUE);
        int parts = (header - 1) / 2;
        int headPart = parts % 3;
        Counts counts = headPart == 1
                ? new Counts(Head.count(in), Head.count(in), Head.count(in), in.bool() ? NameSketch.read(in) : null)
                : null;
        Shape shape = headPart == 2 ? Shape.read(in) : null;
        Map<Integer, CellUpdate> cells = new TreeMap<>();
        for (int left = parts / 3; left > 0; left--) {
            int position = in.upTo(2 * Catalog.MAX_CELLS - 1);
            CellUpdate cell = CellUpdate.read(position % 2 == 1, in);
            if (cell instanceof CellPatch patch && !patch.stepsAfter(counter).isEmpty()) {
                throw new MalformedException("a patch is later than its row");
            }
            cells.put(position / 2, cell);
        }
        if (((header - 1) & EXTENDED) != 0) {
            in.bytes();
        }
        return new Delta(lineage, base, counter, stamp, check, counts, shape, cells);
    }
}
