package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.NameSketch;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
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
        Map<Integer, Cell> cells)
        implements Update {

    /** @param names null if they did not change */
    record Counts(
            long members, long failed, long width, @Nullable NameSketch names) {}

    record Shape(Head head, List<Long> queryIds) {}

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

    /** Null if the delta needs a cell that is not there. */
    @Nullable
    Cells applyTo(Cells held) {
        if (shape == null) {
            return held.with(cells);
        }
        NavigableMap<Long, Cell> result = new TreeMap<>();
        for (int i = 0; i < shape.queryIds.size(); i++) {
            long id = shape.queryIds.get(i);
            Cell cell = cells.containsKey(i) ? cells.get(i) : held.get(id);
            if (cell == null || (i > 0 && id <= shape.queryIds.get(i - 1))) {
                return null;
            }
            result.put(id, cell);
        }
        return Cells.of(result);
    }

    @Override
    public long sizeBytes() {
        long bytes = shape == null && (counts == null || counts.names == null) ? 32 : 512;
        for (Cell cell : cells.values()) {
            bytes += cell.sizeBytes();
        }
        return bytes;
    }

    @Override
    public void write(ByteWriter out) {
        int headPart = shape != null ? 2 : counts != null ? 1 : 0;
        out.varint(1 + cells.size() * 3L + headPart)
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
        cells.forEach((index, cell) -> cell.write(out.varint(index)));
    }

    static Delta read(int header, ByteReader in) {
        long lineage = in.fixed64();
        long base = Row.number(in);
        long counter = base + Row.number(in);
        long stamp = Row.number(in);
        int check = in.upTo(Short.MAX_VALUE);
        int headPart = (header - 1) % 3;
        Counts counts = headPart == 1
                ? new Counts(Head.count(in), Head.count(in), Head.count(in), in.bool() ? NameSketch.read(in) : null)
                : null;
        Shape shape = headPart == 2 ? new Shape(Head.read(in), in.list(ByteReader::fixed64)) : null;
        if (shape != null && shape.queryIds.size() > Catalog.MAX_CELLS) {
            throw new MalformedException("a row has too many states");
        }
        Map<Integer, Cell> cells = new TreeMap<>();
        for (int left = (header - 1) / 3; left > 0; left--) {
            cells.put(in.upTo(Catalog.MAX_CELLS - 1), Cell.read(in));
        }
        return new Delta(lineage, base, counter, stamp, check, counts, shape, cells);
    }
}
