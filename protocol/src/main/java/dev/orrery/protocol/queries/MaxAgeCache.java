package dev.orrery.protocol.queries;

import dev.orrery.api.OrreryException;
import dev.orrery.api.SqlException;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Time;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.StandingState;
import dev.orrery.sql.plan.Query;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Answers of standing queries that are known to be no older than the caller allows.
 *
 * <p>Gossiped tables cannot show that. A host sends nothing while its values stay the same, so silence may also mean a broken
 * path, and a neighbour whose tables agree may be just as far behind. The only evidence of age is a question to every host, timed from before it
 * was sent. So the last such reading is kept, and callers share it.
 */
public final class MaxAgeCache {
    /** How long a reading is shared once it is known to be partial, or the tables have moved on. */
    private static final long OUTDATED_MILLIS = 1_000;

    private static final int ENTRY_BYTES = 1024;

    private record Key(long queryId, String zone) {}

    /** @param tables the fingerprint of this host's tables when the hosts were asked; null if they do not hold the zone */
    private record Asked(
            long atMillis, long writes, @Nullable Long tables, CompletableFuture<Reading> reading) {
        long sizeBytes() {
            Reading arrived = reading.getNow(null);
            return ENTRY_BYTES + (arrived == null ? 0 : arrived.sizeBytes());
        }
    }

    private final NodeContext context;
    private final Attributes attributes;
    private final QueryService queries;
    private final ExpiringMap<Key, Asked> latest;

    public MaxAgeCache(NodeContext context, Attributes attributes, QueryService queries, CatalogReplica replica) {
        this.latest =
                ExpiringMap.within(context.config.hostMemory().caches(), context.time, Time.NEVER, Asked::sizeBytes);
        replica.changes()
                .listen(() -> latest.removeIf((key, asked) -> replica.catalog().active(key.queryId) == null));
        this.context = context;
        this.attributes = attributes;
        this.queries = queries;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    public void get(String name, String zone, long maxAgeMillis, CompletableFuture<Reading> done) {
        Definition definition = queries.find(name);
        QueryService.requireHosts(queries.compiled(definition), "a maximum age");
        StandingState standing = queries.local(definition, zone);
        Long tables = standing == null ? null : standing.fingerprint();
        Key key = new Key(definition.queryId(), zone);
        Asked asked = latest.get(key);
        if (asked == null || !serves(asked, queries.compiled(definition), tables, maxAgeMillis)) {
            asked = ask(key, definition, tables);
        }
        long askedAt = asked.atMillis;
        asked.reading.whenComplete((reading, error) -> {
            if (error == null) {
                done.complete(reading.aged(context.time.since(askedAt)));
            } else {
                done.completeExceptionally(error);
            }
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private Asked ask(Key key, Definition definition, @Nullable Long tables) {
        Asked asked = new Asked(context.now(), attributes.writes(), tables, new CompletableFuture<>());
        latest.put(key, asked);
        asked.reading.whenComplete((reading, error) -> {
            if (error != null) {
                latest.remove(key);
            } else if (asked.equals(latest.get(key))) {
                // Its size is known only now.
                latest.put(key, asked);
            }
        });
        try {
            queries.query(definition, key.zone, asked.reading);
        } catch (OrreryException | SqlException e) {
            asked.reading.completeExceptionally(e);
        }
        return asked;
    }

    private boolean serves(Asked asked, Query query, @Nullable Long tables, long maxAgeMillis) {
        if (attributes.changedSince(asked.writes, query::reads)) {
            return false;
        }
        boolean outdated = asked.reading.isDone()
                && (tables == null
                        || !tables.equals(asked.tables)
                        || Objects.requireNonNull(asked.reading.getNow(null)).partial());
        return context.time.since(asked.atMillis) < (outdated ? Math.min(maxAgeMillis, OUTDATED_MILLIS) : maxAgeMillis);
    }
}
