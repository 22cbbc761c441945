package dev.orrery.coordination.locks;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.HeldLock;
import dev.orrery.api.OrreryException;
import dev.orrery.api.VoterStatus;
import dev.orrery.base.Names;
import dev.orrery.base.Scheduler;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.trust.Signer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * One host's requests for locks. It lives on the node's thread, and sends nothing while it has none.
 *
 * <p>A holder counts its lease from when it sent a request; a voter counts from when it applies that request, which is
 * later. So the holder's lease ends first, with no need for clocks to agree on anything but their rate. Futures fail with
 * an {@link OrreryException}, and may be cancelled on the node's thread.
 */
public final class LockClient {
    /** Well under the shortest lease. */
    private static final long WAKE_CHECK_MILLIS = 250;

    private final Scheduler scheduler;
    private final Membership membership;
    private final Signer signer;
    private final SplittableRandom ids;
    private final RaftClient raft;
    private final Set<Waiter> waiters = new LinkedHashSet<>();
    private final Map<LockClaim.Key, LeaseRenewer> renewers = new LinkedHashMap<>();
    private final Map<Long, CompletableFuture<?>> open = new LinkedHashMap<>();
    private long opened;
    private boolean watching;

    /** With no voters named, it looks for them when they are first needed. No two clients may share a seed. */
    public LockClient(Services services, List<String> voters, long seed) {
        this(services, voters, seed, () -> 0);
    }

    /** @param suspendedMillis how long the machine has been suspended in all, which the node's clock leaves out */
    public LockClient(Services services, List<String> voters, long seed, LongSupplier suspendedMillis) {
        this.scheduler = services.scheduler();
        this.membership = services.membership();
        this.signer = services.signer();
        this.ids = new SplittableRandom(seed);
        this.raft = new RaftClient(
                services, voters, suspendedMillis, turn -> List.copyOf(waiters).forEach(waiter -> waiter.turn(turn)));
    }

    /** Turns a time by the node's clock into one by the clock for leases, which runs on while the machine is suspended. */
    public long leaseMillis(long nodeMillis) {
        return raft.leaseMillis(nodeMillis);
    }

    /**
     * Claims a lock, and waits for it in the order of arrival.
     *
     * @param keepPlace whether a wait that runs out gives a claim that is not held, rather than a refusal
     */
    public CompletableFuture<LockClaim> take(String lock, long ttlMillis, long waitMillis, boolean keepPlace) {
        LockOperation.Take take = new LockOperation.Take(
                LockClaim.lockName(lock),
                newId(),
                host(),
                LockClaim.checkedTtl(ttlMillis),
                keepPlace || waitMillis > 0);
        return start(new Waiter(this, raft, scheduler, take, take.id(), keepPlace), waitMillis);
    }

    /** Renews a claim, through any host. If it is still queued, waits that long for its turn. Cancelling that wait gives up the place. */
    public CompletableFuture<LockClaim> renew(LockClaim.Key key, long waitMillis) {
        LockOperation renew = new LockOperation.Renew(key.lock(), key.id(), key.fence(), "");
        return start(new Waiter(this, raft, scheduler, renew, key.id(), true), waitMillis);
    }

    /** Renews a held claim until it is released or lost. The listener is told why it was lost. */
    public LeaseRenewer keep(LockClaim claim, Consumer<String> onLost) {
        if (!claim.held()) {
            throw new IllegalArgumentException("the claim is still queued");
        }
        LeaseRenewer renewer = new LeaseRenewer(raft, scheduler, claim, reason -> {
            renewers.remove(claim.key());
            onLost.accept(reason);
        });
        renewers.put(claim.key(), renewer);
        if (!watching) {
            watchForSuspension(leaseMillis(0));
        }
        return renewer;
    }

    /** Ends a claim. Doing so twice, or after it has run out, is harmless. */
    public CompletableFuture<Void> release(LockClaim.Key key) {
        LeaseRenewer renewer = renewers.remove(key);
        if (renewer != null) {
            renewer.stop();
        }
        return begin(
                done -> ask(new LockOperation.Release(key.lock(), key.id(), ""), done, outcome -> done.complete(null)));
    }

    /** The locks that are held, by name. */
    public CompletableFuture<List<HeldLock>> list() {
        return begin(done -> list(new ArrayList<>(), done));
    }

    /** Asks each voter for its status. This needs no majority. */
    public CompletableFuture<List<VoterStatus>> voters() {
        return begin(done -> {
            raft.voters.forget();
            ask(new LockOperation.Probe(), done, outcome -> done.complete(raft.voters.statuses()));
        });
    }

    /** Gives a voter's place to a running voter that has no log, which may have the same name. */
    public CompletableFuture<Void> replace(String old, String successor) {
        LockOperation.Replace replace =
                LockOperation.Replace.signed(Names.host(old), Names.host(successor), newId(), signer);
        return begin(
                done -> replace(replace, scheduler.now() + membership.timing().failoverMillis(), done));
    }

    /** Fails what is under way. Held locks are lost but not released, since their holders may still be at work. */
    public void close(OrreryException reason) {
        List.copyOf(open.values()).forEach(future -> future.completeExceptionally(reason));
        List.copyOf(renewers.values()).forEach(renewer -> renewer.lose(String.valueOf(reason.getMessage())));
    }

    String host() {
        return membership.self();
    }

    long newId() {
        return ids.nextLong();
    }

    /** Ends a claim that may have been made. If this fails, the claim runs out by itself. */
    void abandon(LockOperation end) {
        scheduler.soon(() -> {
            if (!raft.voters.names().isEmpty()) {
                raft.call(end, raft.patienceMillis(), (outcome, sentAt) -> {});
            }
        });
    }

    private void watchForSuspension(long suspendedBefore) {
        long suspended = leaseMillis(0);
        if (suspended != suspendedBefore) {
            renewers.values().forEach(LeaseRenewer::schedule);
        }
        watching = !renewers.isEmpty();
        if (watching) {
            scheduler.after(WAKE_CHECK_MILLIS, () -> watchForSuspension(suspended));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private CompletableFuture<LockClaim> start(Waiter waiter, long waitMillis) {
        waiters.add(waiter);
        waiter.result.whenComplete((claim, error) -> {
            waiters.remove(waiter);
            waiter.finish();
        });
        scheduler.soon(() -> waiter.start(Math.max(0, waitMillis)));
        return track(waiter.result);
    }

    private <T> CompletableFuture<T> begin(Consumer<CompletableFuture<T>> work) {
        CompletableFuture<T> done = new CompletableFuture<>();
        scheduler.soon(() -> work.accept(done));
        return track(done);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private <T> CompletableFuture<T> track(CompletableFuture<T> future) {
        long number = opened++;
        open.put(number, future);
        future.whenComplete((value, error) -> open.remove(number));
        return future;
    }

    private void ask(LockOperation operation, CompletableFuture<?> done, Consumer<LockOutcome> then) {
        raft.call(operation, raft.patienceMillis(), (outcome, sentAt) -> {
            if (outcome instanceof LockOutcome.Refused refused) {
                done.completeExceptionally(refused.toException());
            } else {
                then.accept(outcome);
            }
        });
    }

    private void list(List<HeldLock> found, CompletableFuture<List<HeldLock>> done) {
        String after = found.isEmpty() ? "" : found.get(found.size() - 1).name();
        ask(new LockOperation.Show(after), done, outcome -> {
            LockOutcome.Page page = (LockOutcome.Page) outcome;
            found.addAll(page.locks());
            if (page.more()) {
                list(found, done);
            } else {
                done.complete(List.copyOf(found));
            }
        });
    }

    private void replace(LockOperation.Replace replace, long deadlineMillis, CompletableFuture<Void> done) {
        ask(replace, done, outcome -> {
            if (!(outcome instanceof LockOutcome.Working working)) {
                done.complete(null);
            } else if (scheduler.now() < deadlineMillis) {
                LockOperation.Replace next = replace.answering(working.challenge());
                scheduler.after(2 * raft.timing().stepMillis(), () -> replace(next, deadlineMillis, done));
            } else {
                done.completeExceptionally(new OrreryException(
                        UNAVAILABLE, "the replacement is not complete, and can be repeated: " + working.reason()));
            }
        });
    }
}
