package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.services.CoordinationService;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Passage;
import dev.orrery.coordination.Coordination;
import dev.orrery.coordination.polls.Barriers;
import dev.orrery.coordination.polls.RoundOptions;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A barrier that opens once enough hosts have arrived. A host that has passed it and comes again begins its next
 * generation, and so does a newcomer that comes after it opened. Its settings return a changed copy.
 */
public final class Barrier {
    /** A timeout that never comes. The barrier's retention still ends the wait. */
    public static final Duration FOREVER = Duration.ofMillis(RoundOptions.MAX_RETENTION_MILLIS);

    private final CoordinationService service;
    private final String name;
    private final long count;
    private final String party;
    private final long generation;
    private final @Nullable Duration retention;
    private final long lateMillis;

    Barrier(CoordinationService service, String name, long count) {
        this(service, name, count, "", 0, null, RoundOptions.DEFAULT_LATE_MILLIS);
    }

    private Barrier(
            CoordinationService service,
            String name,
            long count,
            String party,
            long generation,
            @Nullable Duration retention,
            long lateMillis) {
        this.service = service;
        this.name = requireNonNull(name);
        this.count = count;
        this.party = requireNonNull(party);
        this.generation = generation;
        this.retention = retention;
        this.lateMillis = lateMillis;
    }

    /** Counts this waiter separately from this host's other waiters. */
    public Barrier party(String label) {
        return new Barrier(service, name, count, label, generation, retention, lateMillis);
    }

    /**
     * Selects one use of the name, such as a build's number. The default, 0, is the latest that this waiter has not
     * passed.
     */
    public Barrier generation(long number) {
        return new Barrier(service, name, count, party, number, retention, lateMillis);
    }

    /** How long the generation is kept, if this is its first arrival. The default is an hour more than the timeout. */
    public Barrier retain(Duration time) {
        return new Barrier(service, name, count, party, generation, time, lateMillis);
    }

    /**
     * How long after the barrier has opened this waiter still passes, if it has not waited here before. The default is
     * no time.
     */
    public Barrier late(Duration time) {
        return new Barrier(service, name, count, party, generation, retention, MonotonicClock.millis(time));
    }

    /** Arrives, and returns the generation once it opens. If the time runs out it throws, and the arrival still counts. */
    public long await(Duration timeout) {
        Passage passage = service.ask(arriving(timeout));
        if (!passage.passed()) {
            throw new OrreryException(UNAVAILABLE, passage.shortfall());
        }
        return passage.generation();
    }

    /** Arrives. The result says whether the barrier opened in time. */
    public CompletableFuture<Passage> arrive(Duration timeout) {
        return service.submit(arriving(timeout));
    }

    private Function<Coordination, CompletableFuture<Passage>> arriving(Duration timeout) {
        long millis = Math.min(MonotonicClock.millis(timeout), RoundOptions.MAX_RETENTION_MILLIS);
        long beyond = Barriers.DEFAULT_RETENTION_MILLIS + Math.max(0, millis);
        long byDefault = beyond > RoundOptions.MAX_RETENTION_MILLIS ? Barriers.DEFAULT_RETENTION_MILLIS : beyond;
        RoundOptions options = new RoundOptions(
                generation, retention == null ? byDefault : MonotonicClock.millis(retention), lateMillis);
        return coordination -> coordination.barriers().await(name, count, party, options, millis);
    }
}
