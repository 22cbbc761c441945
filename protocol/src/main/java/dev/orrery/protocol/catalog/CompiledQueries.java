package dev.orrery.protocol.catalog;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.sql.plan.Query;
import java.util.HashMap;
import java.util.Map;

/** The standing queries as this host runs them. Each is compiled at its first use, if there is room for its constants. */
public final class CompiledQueries {
    private record Held(Query query, Reservation constants) {}

    private final StandingMemory memory;
    private final Reservation catalogBytes;
    private final Map<Long, Held> held = new HashMap<>(2);
    private final Map<Long, RuntimeException> failures = new HashMap<>(2);

    CompiledQueries(StandingMemory memory) {
        this.memory = memory;
        this.catalogBytes = memory.open();
        memory.retries.listen(() -> failures.values().removeIf(OrreryException.class::isInstance));
    }

    /**
     * Throws {@link OrreryException} if there is no room for it, and {@link SqlException} if a host of another release
     * installed SQL that this one cannot run.
     */
    public Query get(Definition definition) {
        long id = definition.queryId();
        if (SystemQuery.isSystem(id)) {
            return definition.query();
        }
        Held known = held.get(id);
        if (known != null) {
            return known.query;
        }
        RuntimeException failure = failures.get(id);
        if (failure != null) {
            throw failure;
        }
        try {
            return compile(definition);
        } catch (SqlException | OrreryException e) {
            failures.put(id, e);
            throw e;
        }
    }

    /**
     * Throws what {@link #get} would for a query that is about to be installed. The query counts from now on, so that
     * installs at the same moment do not all find the same room.
     */
    public void requireRoom(Definition definition) {
        if (!held.containsKey(definition.queryId())) {
            compile(definition);
        }
    }

    private Query compile(Definition definition) {
        Reservation constants = memory.open();
        Query query = definition.compile(memory, constants);
        held.put(definition.queryId(), new Held(query, constants));
        return query;
    }

    /** Frees the queries that the catalog lacks. The catalog itself counts too, though only its writers can refuse it. */
    public void follow(Catalog catalog) {
        failures.keySet().removeIf(id -> catalog.active(id) == null);
        held.entrySet().removeIf(entry -> {
            boolean removed = catalog.active(entry.getKey()) == null;
            if (removed) {
                entry.getValue().constants.close();
                memory.roomFreed();
            }
            return removed;
        });
        catalogBytes.resize(catalog.heapBytes());
    }
}
