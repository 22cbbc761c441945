package dev.orrery.agent.internal.services;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.concurrent.MonotonicClock;
import dev.orrery.agent.internal.loop.EventLoop;
import dev.orrery.coordination.locks.LockClaim;
import dev.orrery.coordination.locks.LockClient;
import dev.orrery.protocol.Node;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Owns the node's {@link LockClient}, and takes locks for owners in other processes, who renew them over HTTP. */
public final class LockService {
    /**
     * A claim on a lock, which its owner must renew.
     *
     * @param lease what to renew and release it by
     * @param held false while it is queued
     * @param validMillis how long it is sure to last, counted from before the call
     */
    public record Ticket(String name, String lease, long fence, boolean held, String holder, long validMillis) {}

    private final EventLoop loop;
    private final List<String> voters;
    private final LongSupplier suspendedMillis;

    // The loop's lock guards these two.
    private @Nullable LockClient client;
    private boolean closed;

    /** @param suspendedMillis how long the machine has been suspended in all */
    public LockService(EventLoop loop, List<String> voters, LongSupplier suspendedMillis) {
        this.loop = loop;
        this.voters = voters;
        this.suspendedMillis = suspendedMillis;
    }

    /** Makes the client at its first use. Call it under the loop's lock. */
    public LockClient client(Node node) {
        if (closed) {
            throw Errors.stopped();
        }
        if (client == null) {
            client = new LockClient(node.services(), voters, new SecureRandom().nextLong(), suspendedMillis);
        }
        return client;
    }

    /**
     * Claims a lock for an owner in another process, which must {@link #renew} it. Cancelling the result gives up the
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

    public CompletionStage<Void> release(String name, String lease) {
        LockClaim.Key key = LockClaim.Key.parse(name, lease);
        return loop.submit(node -> client(node).release(key));
    }

    /** Fails open requests, and tells the holders of leases that they have lost them. */
    public void close() {
        loop.tell(node -> {
            closed = true;
            if (client != null) {
                client.close(Errors.stopped());
            }
        });
    }

    /** @param discard is given a claim that came too late for a caller who has cancelled */
    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletionStage<Ticket> ticket(
            Function<LockClient, CompletableFuture<LockClaim>> request, BiConsumer<LockClient, LockClaim> discard) {
        // The clock is read in whole milliseconds, rounded down.
        long calledAtMillis = loop.read(node -> client(node).leaseMillis(MonotonicClock.nowMillis() + 1));
        CompletableFuture<LockClaim> claim = loop.call(node -> request.apply(client(node)));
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
                    claim.thenAccept(made -> discard.accept(client(node), made));
                });
            }
        });
        return ticket;
    }
}
