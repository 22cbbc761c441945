package dev.orrery.protocol.overlay.zones;

import dev.orrery.api.SqlException;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.host.NodeLog;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.MergeCache;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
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

    /** Whether some cells were left for another turn. */
    boolean isBehind() {
        return !stale.isEmpty();
    }

    /**
     * The cells for this host's own row in a table.
     *
     * @param start after a restart, the cells that stand until their turn to be folded comes
     */
    Cells refold(View view, Table table, Cells start, Catalog catalog, NodeLog log) {
        Table below = view.below(table);
        folded =
                below == null ? view.ownCells() : foldStale(view, below, folded == null ? start : folded, catalog, log);
        return withStandIns(folded, table, catalog, log).fitting(log);
    }

    private Cells foldStale(View view, Table below, Cells before, Catalog catalog, NodeLog log) {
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
            cells.compute(id, (key, old) -> merge(catalog.active(id), states, below.scope, caches, log));
        }
        caches.entrySet()
                .removeIf(cache ->
                        !cells.containsKey(cache.getKey()) || !cache.getValue().isWorthKeeping());
        return Cells.of(cells);
    }

    /** The folded cells, but for the large ones that only make an error with the table's other rows. */
    private Cells withStandIns(Cells cells, Table table, Catalog catalog, NodeLog log) {
        Map<Integer, Cell> standIns = new HashMap<>(0);
        Set<Long> ids = new HashSet<>(0);
        for (int i = 0; i < cells.size(); i++) {
            long id = cells.idAt(i);
            Definition definition = cells.at(i).isLarge() ? catalog.active(id) : null;
            Cell standIn = definition == null ? null : standIn(definition, cells.at(i), table, log);
            if (standIn != null) {
                standIns.put(i, standIn);
                ids.add(id);
            }
        }
        withheld = Set.copyOf(ids);
        return standIns.isEmpty() ? cells : Objects.requireNonNull(cells.with(standIns));
    }

    private @Nullable Cell standIn(Definition definition, Cell cell, Table table, NodeLog log) {
        List<Cell> others = table.others().stream()
                .map(row -> row.states(definition.queryId()))
                .filter(Objects::nonNull)
                .toList();
        try {
            return cell.standIn(definition.query(), others, withheld.contains(definition.queryId()));
        } catch (MalformedException | SqlException e) {
            warn(definition, table.scope, e, log);
            return null;
        }
    }

    /** The cells of some queries over the branches that a key covers. */
    static Cells fold(List<? extends Branch> branches, Key key, Collection<Definition> queries, NodeLog log) {
        NavigableMap<Long, Cell> cells = new TreeMap<>();
        for (Definition query : queries) {
            cells.compute(query.queryId(), (id, old) -> merge(query, Branch.fold(branches, id), key, log));
        }
        return Cells.of(cells).fitting(log);
    }

    /** The cell for some states over the hosts of a key; null if there are none, or they cannot be merged. */
    static @Nullable Cell merge(@Nullable Definition definition, Folded.@Nullable Part states, Key key, NodeLog log) {
        return merge(definition, states, key, new HashMap<>(2), log);
    }

    private static @Nullable Cell merge(
            @Nullable Definition definition,
            Folded.@Nullable Part states,
            Key key,
            Map<Long, MergeCache> caches,
            NodeLog log) {
        if (definition == null || states == null || states.hosts() == 0) {
            return null;
        }
        try {
            MergeCache cache = caches.computeIfAbsent(definition.queryId(), id -> new MergeCache(definition.query()));
            return states.toCell(cache, key.someOf());
        } catch (MalformedException | SqlException e) {
            warn(definition, key, e, log);
            return null;
        }
    }

    private static void warn(Definition definition, Key key, RuntimeException cause, NodeLog log) {
        log.warn("fold", "cannot fold " + definition.name() + " over " + key.label() + ": " + cause.getMessage());
    }
}
