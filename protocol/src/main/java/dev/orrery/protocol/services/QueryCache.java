package dev.orrery.protocol.services;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.sql.plan.Query;
import java.util.function.Function;

/** Compiles the SQL that requests carry, and keeps the latest queries if there is room for them and their constants. */
public final class QueryCache {
    private static final long KEEP_MILLIS = 60_000;
    /** Each query counts as this much more, for what it builds at its first use. That also keeps their number low. */
    private static final int OVERHEAD_BYTES = 16 << 10;

    private record Compiled(Query query, long bytes) {}

    private final HostMemory memory;
    private final Function<String, Query> compiler;
    private final ExpiringMap<String, Compiled> compiled;

    public QueryCache(NodeContext context, Function<String, Query> compiler) {
        this.memory = context.config.hostMemory();
        this.compiler = compiler;
        this.compiled = ExpiringMap.within(memory.caches(), context.time, KEEP_MILLIS, it -> it.bytes + OVERHEAD_BYTES);
    }

    /**
     * Throws {@link SqlException}, or {@link OrreryException} if there is no room.
     *
     * @param held grows by the query's size, if it has to be compiled
     */
    public Query get(String sql, Reservation held) {
        return compiled.computeIfAbsent(sql, absent -> {
                    long before = held.bytes();
                    Query query = memory.run("this query", held, () -> compiler.apply(sql));
                    return new Compiled(query, held.bytes() - before);
                })
                .query;
    }
}
