package dev.orrery.protocol.overlay.zones;

import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.MergeCache;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The cells of a row that this host issues. They are folded from the table below, and again as that changes. */
final class OwnCells {
    /** The encoded states that one turn merges for a row, so that large ones leave time for heartbeats. */
    private static final long FOLD_BYTES_PER_TURN = 2 << 20;

    private final Set<Long> stale = new LinkedHashSet<>(2);
    private final Map<Long, MergeCache> caches = new HashMap<>(2);
    private boolean allStale = true;
    /** Before any is withheld. Null until the first fold. */
    private @Nullable Cells folded;

    private Set<Long> withheld = Set.of();

    void restart() {
        allStale = true;
        stale.clear();
        caches.clear();
        folded = null;
        withheld = Set.of();
    }

    void statesChanged(Cells before, Cells after) {
        if (!allStale) {
            before.forEachDifference(after, stale::add);
        }
    }

    void hostsChanged() {
        allStale = true;
    }

    /** Folds again the queries that have no state, since this host may be what refused them. */
    void retryRefused() {
        for (int i = 0; folded != null && !allStale && i < folded.size(); i++) {
            if (folded.at(i).isRefusal()) {
                stale.add(folded.idAt(i));
            }
        }
    }

    /** Whether some cells were left for another turn. */
    boolean isBehind() {
        return !stale.isEmpty();
    }

    /**
     * The cells for this host's own row in a table.
     *
     * @param start after a restart, the cells that stand until their turn to be folded comes
     */
    Cells refold(View view, Table table, Cells start, CellMerger merger) {
        Table below = view.below(table);
        folded = below == null
                ? view.ownCells()
                : foldStale(view, below, folded == null ? usable(start) : folded, merger);
        return withStandIns(folded, table, merger).fitting(merger.context().log);
    }

    private static Cells usable(Cells cells) {
        NavigableMap<Long, Cell> held = cells.toMap();
        return held.values().removeIf(Cell::isDropped) ? Cells.of(held) : cells;
    }

    private Cells foldStale(View view, Table below, Cells before, CellMerger merger) {
        Catalog catalog = merger.replica().catalog();
        if (allStale) {
            allStale = false;
            catalog.active().forEach(definition -> stale.add(definition.queryId()));
            stale.addAll(before.toMap().keySet());
        }
        if (stale.isEmpty()) {
            return before;
        }
        NavigableMap<Long, Cell> cells = before.toMap();
        cells.keySet().removeIf(id -> catalog.active(id) == null);
        long bytes = 0;
        for (Iterator<Long> ids = stale.iterator(); ids.hasNext() && bytes < FOLD_BYTES_PER_TURN; ) {
            long id = ids.next();
            ids.remove();
            Folded.Part states = view.fold(below, id);
            bytes += states.sizeBytes();
            cells.compute(id, (key, old) -> merger.merge(id, states, below.scope, caches));
        }
        caches.entrySet()
                .removeIf(cache ->
                        !cells.containsKey(cache.getKey()) || !cache.getValue().isWorthKeeping());
        return Cells.of(cells);
    }

    /** The folded cells, but for the large ones that only make an error with the table's other rows. */
    private Cells withStandIns(Cells cells, Table table, CellMerger merger) {
        Map<Integer, Cell> standIns = new HashMap<>(0);
        Set<Long> ids = new HashSet<>(0);
        for (int i = 0; i < cells.size(); i++) {
            long id = cells.idAt(i);
            Definition definition =
                    cells.at(i).isLarge() ? merger.replica().catalog().active(id) : null;
            Cell standIn =
                    definition == null ? null : merger.standIn(definition, cells.at(i), table, withheld.contains(id));
            if (standIn != null) {
                standIns.put(i, standIn);
                ids.add(id);
            }
        }
        withheld = Set.copyOf(ids);
        return standIns.isEmpty() ? cells : Objects.requireNonNull(cells.with(standIns));
    }
}
