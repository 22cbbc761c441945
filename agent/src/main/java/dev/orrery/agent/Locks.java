package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.api.HeldLock;
import dev.orrery.api.OrreryException;
import dev.orrery.api.VoterStatus;
import dev.orrery.coordination.locks.Holding;
import dev.orrery.coordination.locks.LockClaim;
import dev.orrery.coordination.locks.LockClient;
import dev.orrery.protocol.Node;
import java.lang.System.Logger.Level;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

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
     * A claim whose owner renews it.
     *
     * @param lease what to renew and release it by
     * @param held false while it is queued
     * @param validMillis how long it is sure to last, counted from before the call
     */
    public record Ticket(String name, String lease, long fence, boolean held, String holder, long validMillis) {}

    private final EventLoop loop;
    private final Executor threads;
    private final List<String> voters;
    private final LongSupplier suspendedMillis;
    private final AgentLog log;

    /** Made at its first use, and guarded by the loop's lock. */
    private @Nullable LockClient client;

    private boolean closed;

    /** @param suspendedMillis how long the machine has been suspended in all */
    public Locks(EventLoop loop, Executor threads, List<String> voters, LongSupplier suspendedMillis, AgentLog log) {
        this.suspendedMillis = suspendedMillis;
        this.loop = loop;
        this.threads = threads;
        this.voters = voters;
        this.log = log;
    }

    public Lease lock(String name) {
        return lock(name, DEFAULT_TTL);
    }

    /**
     * Waits for a lock. It is refused if no majority answers in the first seconds, but once queued it outwaits any fault.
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
        return loop.ask(node -> client(node).list());
    }

    /** How each voter stands. This needs no majority. */
    public List<VoterStatus> voters() {
        return loop.ask(node -> client(node).voters());
    }

    /** Gives a voter's place to a running voter that has no log: itself after losing its disk, or another host. */
    public void replaceVoter(String old, String successor) {
        loop.ask(node -> client(node).replace(old, successor));
    }

    /**
     * Claims a lock for an owner in another process, which must {@link #renew} it. Cancelling the result gives up the
     * claim, even if it has just been granted.
     *
     * @param queue whether a wait that runs out keeps its place, rather than failing
     */
    @SuppressWarnings("FutureReturnValueIgnored")
    public CompletionStage<Ticket> take(String name, Duration ttl, Duration wait, boolean queue) {
        return ticket(
                locks -> locks.take(name, MILLISECONDS.convert(ttl), MILLISECONDS.convert(wait), queue),
                (locks, unwanted) -> locks.release(unwanted.key()));
    }

    /**
     * Renews a ticket, which any agent may have given. If it is still queued, waits that long for its turn. Cancelling
     * that wait gives up its place in the queue, but never a lock that it holds, which its owner may be using.
     */
    public CompletionStage<Ticket> renew(String name, String lease, Duration wait) {
        return ticket(
                locks -> locks.renew(LockClaim.Key.parse(name, lease), MILLISECONDS.convert(wait)),
                (locks, unwanted) -> {});
    }

    public CompletionStage<Void> release(String name, String lease) {
        return loop.call(node -> client(node).release(LockClaim.Key.parse(name, lease)))
                .whenCompleteAsync((value, error) -> {}, threads);
    }

    void end(LockClaim.Key key) {
        try {
            loop.ask(node -> client(node).release(key));
        } catch (OrreryException e) {
            log.log(Level.INFO, "the lock " + key.lock() + " is left to run out: " + e.getMessage());
        }
    }

    void close() {
        loop.tell(node -> {
            closed = true;
            if (client != null) {
                client.close(EventLoop.stopped());
            }
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private Lease acquire(String name, Duration ttl, long waitMillis) {
        loop.awaitFirstJoin();
        CompletableFuture<String> lost = new CompletableFuture<>();
        CompletableFuture<LockClaim> claim =
                loop.read(node -> client(node).take(name, MILLISECONDS.convert(ttl), waitMillis, false));
        try {
            Holding holding =
                    loop.ask(node -> claim.thenApply(held -> client(node).keep(held, lost::complete)), Long.MAX_VALUE);
            return new Lease(this, holding, lost, this::tellListener);
        } catch (OrreryException e) {
            // An interrupted caller must leave the queue, and its turn may just have come.
            loop.tell(node -> {
                claim.cancel(false);
                claim.thenAccept(held -> client(node).release(held.key()));
            });
            throw e;
        }
    }

    private void tellListener(Runnable call) {
        threads.execute(() -> log.guard("a listener of a lease", call));
    }

    /** @param discard is given a claim that came too late for a caller who has cancelled */
    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletionStage<Ticket> ticket(
            Function<LockClient, CompletableFuture<LockClaim>> request, BiConsumer<LockClient, LockClaim> discard) {
        // The clock is read in whole milliseconds, rounded down.
        long calledAtMillis = loop.read(node -> client(node).leaseMillis(EventLoop.nowMillis() + 1));
        CompletableFuture<LockClaim> claim = loop.call(node -> request.apply(client(node)));
        CompletableFuture<Ticket> ticket = claim.thenApply(made -> new Ticket(
                        made.key().lock(),
                        made.key().token(),
                        made.key().fence(),
                        made.held(),
                        made.holder(),
                        made.validMillis(calledAtMillis)))
                .whenCompleteAsync((value, error) -> {}, threads);
        ticket.whenComplete((value, error) -> {
            if (ticket.isCancelled()) {
                loop.tell(node -> {
                    claim.cancel(false);
                    claim.thenAccept(made -> discard.accept(client(node), made));
                });
            }
        });
        return ticket;
    }

    private LockClient client(Node node) {
        if (closed) {
            throw EventLoop.stopped();
        }
        if (client == null) {
            client = new LockClient(node, voters, new SecureRandom().nextLong(), suspendedMillis);
        }
        return client;
    }
}
