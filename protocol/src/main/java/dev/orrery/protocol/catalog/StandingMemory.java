package dev.orrery.protocol.catalog;

import dev.orrery.api.OrreryException;
import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.MemoryMeter;
import dev.orrery.base.Signal;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The memory of standing queries. Nobody waits to repeat such work if it is refused, so this class says when to try it
 * again. Its refusals always have the same words, since they travel with the states and a change costs a push.
 */
public final class StandingMemory {
    private static final long FIRST_RETRY_MILLIS = 1_000;
    private static final long LAST_RETRY_MILLIS = 32_000;

    /** Fires when work that was refused should be tried again. */
    public final Signal retries = new Signal();

    private final NodeContext context;
    private final HostMemory memory;
    private long delayMillis = FIRST_RETRY_MILLIS;
    private long retryAt = Time.LONG_AGO;
    private boolean waiting;
    private Set<Long> droppedQueries = Set.of();

    StandingMemory(NodeContext context) {
        this.context = context;
        this.memory = context.config.hostMemory();
    }

    /** For what a standing query keeps. */
    public Reservation open() {
        return memory.standing().open();
    }

    /** Brings a reservation to a size, or throws {@link OrreryException}. A small one is never refused. */
    public void keep(Reservation reservation, long bytes) {
        if (bytes <= MemoryMeter.SMALL_BYTES) {
            reservation.resize(bytes);
        } else if (!reservation.tryResize(bytes)) {
            throw refuse();
        }
    }

    /** Lifts or merges states under a {@link MemoryMeter}, or throws {@link OrreryException}. */
    public <T extends @Nullable Object> T compute(Supplier<T> computation) {
        try (Reservation reservation = memory.folding().open()) {
            return compute(reservation, computation);
        }
    }

    <T extends @Nullable Object> T compute(Reservation keeping, Supplier<T> computation) {
        return HostMemory.run(keeping, computation, wantedBytes -> refuse());
    }

    /** Says of which queries, by id, this host has no room for other hosts' states. */
    public void dropStatesOf(Set<Long> queryIds) {
        droppedQueries = Set.copyOf(queryIds);
    }

    public boolean dropsStatesOf(long queryId) {
        return droppedQueries.contains(queryId);
    }

    /** Counts a refusal, and returns its error. */
    public OrreryException refuse() {
        retryLater();
        return memory.refusal("this standing query");
    }

    /** Has {@link #retries} fire, after a wait that doubles for as long as the retries fail. */
    public void retryLater() {
        if (!waiting) {
            waiting = true;
            boolean failedAgain = context.time.since(retryAt) < FIRST_RETRY_MILLIS;
            delayMillis = failedAgain ? Math.min(2 * delayMillis, LAST_RETRY_MILLIS) : FIRST_RETRY_MILLIS;
            long at = context.now() + delayMillis;
            retryAt = at;
            context.scheduler.at(at, () -> retry(at));
        }
    }

    /** A query has gone, which may have made room. */
    void roomFreed() {
        if (waiting) {
            waiting = false;
            retryAt = Time.LONG_AGO;
            retryLater();
        }
    }

    private void retry(long at) {
        if (waiting && at == retryAt) {
            waiting = false;
            retryAt = context.now();
            retries.fire();
        }
    }
}
