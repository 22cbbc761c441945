package dev.orrery.protocol.queries;

import dev.orrery.base.ExpiringMap;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.StandingState;
import dev.orrery.sql.Limits;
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

    private static final int MAX_READINGS = 256;
    private static final int MAX_KEPT_BYTES = 2 * Limits.STANDING.maxStateBytes();

    private record Key(long queryId, String zone) {}

    /** @param tables the fingerprint of this host's tables when the hosts were asked; null if they do not hold the zone */
    private record Asked(
            long atMillis, long writes, @Nullable Long tables, CompletableFuture<Reading> reading) {}

    private final NodeContext context;
    private final Attributes attributes;
    private final QueryService queries;
    private final ExpiringMap<Key, Asked> latest = ExpiringMap.leastRecentlyUsed(MAX_READINGS);

    public MaxAgeCache(NodeContext context, Attributes attributes, QueryService queries, CatalogReplica replica) {
        replica.changes()
                .listen(() -> latest.removeIf((key, asked) -> replica.catalog().active(key.queryId) == null));
        this.context = context;
        this.attributes = attributes;
        this.queries = queries;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    public void get(String name, String zone, long maxAgeMillis, CompletableFuture<Reading> done) {
        Definition definition = queries.find(name);
        QueryService.requireHosts(definition.query(), "a maximum age");
        StandingState standing = queries.local(definition, zone);
        Long tables = standing == null ? null : standing.fingerprint();
        Key key = new Key(definition.queryId(), zone);
        Asked asked = latest.get(key);
        if (asked == null || !serves(asked, definition.query(), tables, maxAgeMillis)) {
            asked = new Asked(context.now(), attributes.writes(), tables, new CompletableFuture<>());
            queries.query(definition, zone, asked.reading);
            latest.put(key, asked);
        }
        long askedAt = asked.atMillis;
        asked.reading.whenComplete((reading, error) -> {
            if (error != null || reading.sizeBytes() > MAX_KEPT_BYTES) {
                latest.remove(key);
            }
            if (error == null) {
                done.complete(reading.aged(context.time.since(askedAt)));
            } else {
                done.completeExceptionally(error);
            }
        });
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
