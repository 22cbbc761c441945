package dev.orrery.protocol.overlay.zones;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Cell;
import dev.orrery.protocol.overlay.Cells;
import dev.orrery.protocol.overlay.Folded;
import dev.orrery.protocol.overlay.MergeCache;
import dev.orrery.protocol.overlay.Reasons;
import dev.orrery.sql.plan.Query;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Merges the states of a key's hosts into one cell. If this host cannot run the query, the cell says why they are missing. */
record CellMerger(NodeContext context, CatalogReplica replica) {

    /** The cells of all queries over the branches that a key covers. */
    Cells fold(List<? extends Branch> branches, Key key) {
        NavigableMap<Long, Cell> cells = new TreeMap<>();
        for (Definition query : replica.catalog().active()) {
            cells.compute(query.queryId(), (id, old) -> merge(id, Branch.fold(branches, id), key));
        }
        return Cells.of(cells).fitting(context.log);
    }

    /** Null if there are no states, or they cannot be read. */
    @Nullable
    Cell merge(long queryId, Folded.@Nullable Part states, Key key) {
        return merge(queryId, states, key, new HashMap<>(2));
    }

    /** The same, for a merge that is repeated. */
    @Nullable
    Cell merge(long queryId, Folded.@Nullable Part states, Key key, Map<Long, MergeCache> caches) {
        Definition definition = replica.catalog().active(queryId);
        if (definition == null || states == null || states.hosts() == 0) {
            caches.remove(queryId);
            return definition == null || states == null || states.reasons().isEmpty()
                    ? null
                    : Cell.refusal(states.missingOr(key.someOf()), states.reasons());
        }
        try {
            Query query = replica.compiled.get(definition);
            MergeCache cache = caches.computeIfAbsent(queryId, id -> new MergeCache(query));
            return replica.memory.compute(() -> states.toCell(cache, key.someOf()));
        } catch (MalformedException e) {
            warn(definition, key, e);
            return null;
        } catch (SqlException | OrreryException e) {
            caches.remove(queryId);
            warn(definition, key, e);
            return Cell.refusal(List.of(key.label()), List.of(Reasons.of(context.self.name(), e)));
        }
    }

    /** See {@link Cell#standIn}. The others are the table's other rows. */
    @Nullable
    Cell standIn(Definition definition, Cell cell, Table table, boolean wasWithheld) {
        List<Cell> others = table.others().stream()
                .map(row -> row.states(definition.queryId()))
                .filter(Objects::nonNull)
                .toList();
        try {
            Query query = replica.compiled.get(definition);
            return replica.memory.compute(() -> cell.standIn(query, others, wasWithheld));
        } catch (MalformedException | SqlException | OrreryException e) {
            warn(definition, table.scope, e);
            return null;
        }
    }

    private void warn(Definition definition, Key key, RuntimeException cause) {
        context.log.warn(
                "fold", "cannot fold " + definition.name() + " over " + key.label() + ": " + cause.getMessage());
    }
}
