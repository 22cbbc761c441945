package dev.orrery.protocol.queries;

import dev.orrery.api.OrreryException;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Names;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Definition;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.overlay.StandingState;
import dev.orrery.sql.plan.Bindings;
import dev.orrery.sql.plan.Query;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The results of standing queries' subqueries, as this host's tables have them. Every host lifts its states with those
 * that it sees, so each pass is exact one round of spreading after the pass before it.
 */
public final class StandingSubqueries {
    private static final class Followed {
        final Definition definition;
        final Query compiled;
        Bindings bindings = Bindings.NONE;
        long statesHash;

        /** Why the results are not known: there was no memory to hold or to merge the fleet's states. */
        @Nullable
        OrreryException refusal;

        boolean awaitsRetry;

        /** Whether this host has written since a reader last had the results brought up to date. */
        boolean written = true;

        Followed(Definition definition, Query compiled) {
            this.compiled = compiled;
            this.definition = definition;
        }
    }

    private final NodeContext context;
    private final Overlay overlay;
    private final CatalogReplica replica;
    private final Map<Long, Followed> followed = new LinkedHashMap<>(2);

    /** New results have every host send a new state, so under churn they are taken up only this often. */
    private final TokenBucket reviews = new TokenBucket(16, 4);

    StandingSubqueries(NodeContext context, Overlay overlay, CatalogReplica replica, Consumer<Definition> changed) {
        Task task = context.scheduler.task(TurnStep.LIFT, () -> reviewAll(changed));
        overlay.changes().listen(() -> task.wakeAt(followed.isEmpty() ? Time.NEVER : Time.LONG_AGO));
        this.context = context;
        this.overlay = overlay;
        this.replica = replica;
        replica.memory.retries.listen(() -> {
            followed.values().forEach(query -> query.awaitsRetry = false);
            task.wakeAt(followed.isEmpty() ? Time.NEVER : Time.LONG_AGO);
        });
    }

    /**
     * The subquery results to lift a query with. If it has subqueries, they are kept up to date from then on. Throws
     * {@link OrreryException} if there is no memory for that, since a state lifted with other results would spoil every
     * host's answer.
     */
    Bindings bindings(Definition definition) {
        Query query = replica.compiled.get(definition);
        if (query.passes() == 1) {
            return Bindings.NONE;
        }
        Followed known = followed.computeIfAbsent(definition.queryId(), id -> new Followed(definition, query));
        if (known.refusal != null) {
            throw known.refusal;
        }
        return known.bindings;
    }

    void retain(Catalog catalog) {
        followed.keySet().removeIf(id -> catalog.active(id) == null);
    }

    void written(Definition definition) {
        Followed query = followed.get(definition.queryId());
        if (query != null) {
            query.written = true;
        }
    }

    /** Takes the results through each pass at once if this host has written, so that a reader sees that write. */
    void catchUp(Definition definition, Consumer<Definition> lift) {
        Followed query = followed.get(definition.queryId());
        if (query != null && query.written) {
            query.written = false;
            for (int pass = 1; pass < query.compiled.passes() && review(query); pass++) {
                lift.accept(definition);
            }
        }
    }

    /** Reports the queries whose results have changed, and returns when to call again. */
    private long reviewAll(Consumer<Definition> changed) {
        long now = context.now();
        if (reviews.solventAt(now) > now) {
            return reviews.solventAt(now);
        }

        boolean moved = false;
        for (Followed query : followed.values()) {
            long before = query.statesHash;
            if (review(query)) {
                changed.accept(query.definition);
            }
            moved |= query.statesHash != before;
        }
        reviews.spend(moved ? 1 : 0, now);
        return Time.NEVER;
    }

    private boolean review(Followed query) {
        StandingState standing = overlay.local(query.definition.queryId(), Names.ROOT);
        if (standing == null || query.awaitsRetry || standing.states().hash() == query.statesHash) {
            return false;
        }
        query.statesHash = standing.states().hash();
        Bindings before = query.bindings;
        boolean wasRefused = query.refusal != null;
        query.refusal = null;
        try {
            if (replica.memory.dropsStatesOf(query.definition.queryId())) {
                throw replica.memory.refuse();
            }
            Query compiled = query.compiled;
            query.bindings = replica.memory.compute(
                    () -> compiled.bindings(standing.states().state(compiled)));
        } catch (OrreryException noRoom) {
            query.statesHash = 0;
            query.refusal = noRoom;
            query.awaitsRetry = true;
            context.log.warn(
                    "fold", "cannot update the subqueries of " + query.definition.name() + ": " + noRoom.getMessage());
        } catch (MalformedException e) {
            context.log.warn("fold", "cannot read the states of " + query.definition.name() + ": " + e.getMessage());
        }
        return wasRefused != (query.refusal != null) || !query.bindings.equals(before);
    }
}
