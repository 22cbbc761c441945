package dev.orrery.protocol.overlay.zones;

import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.CellPatch;
import dev.orrery.protocol.overlay.CellUpdate;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The latest changes to one cell of a row, as the issuer made them. Whoever holds the row can send them on, without
 * the old states. A small cell has none, and travels whole.
 *
 * @param oldestBase the lowest counter of the row from which the steps lead to the present cell
 * @param steps numbered by the row's counter, the oldest first
 */
record CellHistory(long oldestBase, List<CellPatch.Step> steps) {
    /** Apart from the latest step. */
    private static final int MAX_BYTES = 32 << 10;

    /** For a cell of which no earlier version is known. */
    static CellHistory startingAt(long counter) {
        return new CellHistory(counter, List.of());
    }

    /** At the issuer. */
    CellHistory afterChange(Cell before, Cell after, long counter) {
        if (before.hash() == after.hash()) {
            return this;
        }
        CellPatch.Step step = CellPatch.Step.between(before, after, counter);
        return step == null ? startingAt(counter) : plus(List.of(step), after);
    }

    /** At a receiver, which went from one counter to another by the update. */
    CellHistory afterUpdate(CellUpdate update, Cell after, long heldCounter, long counter) {
        return update instanceof CellPatch patch ? plus(patch.stepsAfter(heldCounter), after) : startingAt(counter);
    }

    private CellHistory plus(List<CellPatch.Step> newer, Cell cell) {
        List<CellPatch.Step> all = new ArrayList<>(steps);
        all.addAll(newer);
        long room = Math.min(MAX_BYTES, CellPatch.maxBytes(cell));
        int first = all.size();
        while (first > 0 && all.size() - first < CellPatch.MAX_STEPS) {
            room -= all.get(first - 1).sizeBytes();
            if (room < 0 && first < all.size()) {
                break;
            }
            first--;
        }
        return new CellHistory(
                first == 0 ? oldestBase : all.get(first - 1).version(), List.copyOf(all.subList(first, all.size())));
    }

    /** What a holder of the given counter, or any later one, lacks of the cell; null if nothing. */
    @Nullable
    CellUpdate since(long base, Cell cell) {
        if (base < oldestBase) {
            return cell;
        }
        List<CellPatch.Step> lacking = CellPatch.to(cell, steps).stepsAfter(base);
        return lacking.isEmpty() ? null : CellPatch.to(cell, lacking);
    }
}
