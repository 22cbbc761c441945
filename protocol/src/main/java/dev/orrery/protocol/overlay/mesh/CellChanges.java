package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.CellPatch;
import dev.orrery.protocol.overlay.CellUpdate;
import dev.orrery.protocol.overlay.Cells;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Encodes how a link's cells changed. Updates arrive in order, so each patch has one step, from the cell last sent. */
final class CellChanges {
    private static final int REMOVED = 0;
    private static final int WHOLE = 1;
    private static final int PATCH = 2;

    private CellChanges() {}

    static void writeAll(Cells before, Cells after, ByteWriter out) {
        List<Long> changed = new ArrayList<>();
        after.forEachDifference(before, changed::add);
        out.list(changed, (id, to) -> write(before.get(id), after.get(id), to.fixed64(id)));
    }

    static Cells readAll(Cells before, ByteReader in) {
        int changes = in.upTo(2 * Catalog.MAX_CELLS);
        if (changes == 0) {
            return before;
        }
        NavigableMap<Long, Cell> cells = before.toMap();
        Set<Long> seen = new HashSet<>();
        for (int i = 0; i < changes; i++) {
            cells.compute(readNewId(seen, in), (id, old) -> read(old, in));
        }
        if (cells.size() > Catalog.MAX_CELLS) {
            throw new MalformedException("a link has more states than there can be queries");
        }
        return Cells.of(cells);
    }

    /** Each patch copies its cell, so an update may have only one for each. */
    static long readNewId(Set<Long> seen, ByteReader in) {
        long id = in.fixed64();
        if (!seen.add(id)) {
            throw new MalformedException("an update changes a state twice");
        }
        return id;
    }

    static void write(@Nullable Cell before, @Nullable Cell after, ByteWriter out) {
        CellPatch.Step step = before == null || after == null ? null : CellPatch.Step.between(before, after, 1);
        if (after == null) {
            out.u8(REMOVED);
        } else if (step == null) {
            after.write(out.u8(WHOLE));
        } else {
            CellPatch.to(after, List.of(step)).write(out.u8(PATCH));
        }
    }

    /** Null if the cell was removed. A patch that does not fit is refused, and the next beacon then restarts the link. */
    static @Nullable Cell read(@Nullable Cell before, ByteReader in) {
        int kind = in.upTo(PATCH);
        if (kind == REMOVED) {
            return null;
        }
        Cell cell = CellUpdate.read(kind == PATCH, in).applyTo(before, 0);
        if (cell == null) {
            throw new MalformedException("a patch does not fit the state that is held");
        }
        return cell;
    }
}
