package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.agent.internal.services.LockService;
import dev.orrery.api.HeldLock;
import dev.orrery.api.OrreryException;
import dev.orrery.api.VoterStatus;
import dev.orrery.coordination.locks.LeaseRenewer;
import dev.orrery.coordination.locks.LockClaim;
import dev.orrery.coordination.locks.LockClient;
import dev.orrery.protocol.services.Registration;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * Locks that one holder in the cluster has at a time, even across partitions. A majority of the
 * {@linkplain AgentBuilder#voters voters} grants them, in the order of asking. They are not reentrant.
 *
 * <pre>{@code
 * try (Lease lease = agent.locks().lock("schema")) {
 *     database.migrate(lease.fence());
 * }
 * }</pre>
 */
public final class Locks {
    public static final Duration DEFAULT_TTL = Duration.ofMillis(LockClaim.DEFAULT_TTL_MILLIS);

    /**
     * A claim on a lock, which its owner must renew.
     *
     * @param lease what to renew and release it by
     * @param held false while it is queued
     * @param validMillis how long it is sure to last, counted from before the call
     */
    public record Ticket(String name, String lease, long fence, boolean held, String holder, long validMillis) {}

    private final EventLoop loop;
    private final LockService service;
    private final Executor workers;
    private final AgentLog log;

    Locks(EventLoop loop, LockService service, Executor workers, AgentLog log) {
        this.loop = loop;
        this.service = service;
        this.workers = workers;
        this.log = log;
    }

    public Lease lock(String name) {
        return lock(name, DEFAULT_TTL);
    }

    /**
     * Waits for a lock. It is refused if no majority answers in the first seconds, but once it is queued it keeps
     * waiting through any fault.
     *
     * @param ttl how long the lock stays taken if this process dies: from a second to an hour
     */
    public Lease lock(String name, Duration ttl) {
        return acquire(name, ttl, Long.MAX_VALUE);
    }

    /** Empty if another holds the lock for all of the wait, which may be zero. */
    public Optional<Lease> tryLock(String name, Duration ttl, Duration wait) {
        try {
            return Optional.of(acquire(name, ttl, MILLISECONDS.convert(wait)));
        } catch (OrreryException e) {
            if (e.kind() == CONFLICT) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** The locks that are held, by name. */
    public List<HeldLock> list() {
        return loop.ask(node -> service.client(node).list());
    }

    /** Each voter's status. This needs no majority. */
    public List<VoterStatus> voters() {
        return loop.ask(node -> service.client(node).voters());
    }

    /** Gives a voter's place to a running voter that has no log: itself after losing its disk, or another host. */
    public void replaceVoter(String old, String successor) {
        requireNonNull(old);
        requireNonNull(successor);
        loop.ask(node -> service.client(node).replace(old, successor));
    }

    /**
     * Claims a lock for a holder that calls {@link #renew} by itself. Cancelling the result gives up the
     * claim, even if it has just been granted.
     *
     * @param queue whether a wait that runs out keeps its place, rather than failing
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    public CompletionStage<Ticket> take(String name, Duration ttl, Duration wait, boolean queue) {
        requireNonNull(name);
        long ttlMillis = MILLISECONDS.convert(ttl);
        long waitMillis = MILLISECONDS.convert(wait);
        return ticket(
                locks -> locks.take(name, ttlMillis, waitMillis, queue),
                (locks, unwanted) -> locks.release(unwanted.key()));
    }

    /**
     * Renews a ticket, which any agent may have given. If it is still queued, waits that long for its turn. Cancelling
     * that wait gives up its place in the queue, but never a lock that it holds, which its owner may be using.
     */
    public CompletionStage<Ticket> renew(String name, String lease, Duration wait) {
        LockClaim.Key key = LockClaim.Key.parse(name, lease);
        long waitMillis = MILLISECONDS.convert(wait);
        return ticket(locks -> locks.renew(key, waitMillis), (locks, unwanted) -> {});
    }

    /** Gives up a ticket, whether it holds the lock or is queued. */
    public CompletionStage<Void> release(String name, String lease) {
        LockClaim.Key key = LockClaim.Key.parse(name, lease);
        return loop.submit(node -> service.client(node).release(key));
    }

    private void release(LockClaim.Key key) {
        try {
            loop.ask(node -> service.client(node).release(key));
        } catch (OrreryException e) {
            log.log(Level.INFO, "the lock " + key.lock() + " is left to run out: " + e.getMessage());
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private Lease acquire(String name, Duration ttl, long waitMillis) {
        requireNonNull(name);
        long ttlMillis = MILLISECONDS.convert(ttl);
        loop.awaitFirstJoin();
        CompletableFuture<String> lost = new CompletableFuture<>();
        CompletableFuture<LockClaim> claim =
                loop.call(node -> service.client(node).take(name, ttlMillis, waitMillis, false));
        try {
            LeaseRenewer renewer = loop.ask(
                    node -> claim.thenApply(held -> service.client(node).keep(held, lost::complete)), Long.MAX_VALUE);
            Registration crash = loop.onCrash(reason -> lost.complete(String.valueOf(reason.getMessage())));
            lost.thenRun(crash::cancel);
            return new Lease(renewer, lost, this::tellListener, () -> {
                crash.cancel();
                release(renewer.key());
            });
        } catch (OrreryException e) {
            // An interrupted caller must leave the queue, and its turn may just have come.
            loop.tell(node -> {
                claim.cancel(false);
                claim.thenAccept(held -> service.client(node).release(held.key()));
            });
            throw e;
        }
    }

    /** @param discard is given a claim that came too late for a caller who has cancelled */
    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletionStage<Ticket> ticket(
            Function<LockClient, CompletableFuture<LockClaim>> request, BiConsumer<LockClient, LockClaim> discard) {
        // The clock is read in whole milliseconds, rounded down.
        long calledAtMillis = loop.read(node -> service.client(node).leaseMillis(MonotonicClock.nowMillis() + 1));
        CompletableFuture<LockClaim> claim = loop.call(node -> request.apply(service.client(node)));
        CompletableFuture<Ticket> ticket = loop.submit(node -> claim.thenApply(made -> new Ticket(
                made.key().lock(),
                made.key().token(),
                made.key().fence(),
                made.held(),
                made.holder(),
                made.validMillis(calledAtMillis))));
        ticket.whenComplete((value, error) -> {
            if (ticket.isCancelled()) {
                loop.tell(node -> {
                    claim.cancel(false);
                    claim.thenAccept(made -> discard.accept(service.client(node), made));
                });
            }
        });
        return ticket;
    }

    private void tellListener(Runnable call) {
        workers.execute(() -> log.guard("a listener of a lease", call));
    }
}
