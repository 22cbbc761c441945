package dev.orrery.coordination.locks;

import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.OrreryException;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes or renews one claim, and keeps it alive until it holds its lock or the wait is over. */
final class Waiter {

    final CompletableFuture<LockClaim> result = new CompletableFuture<>();

    private final LockClient client;
    private final RaftClient raft;
    private final Scheduler scheduler;
    private final boolean keepPlace;
    private LockOperation next;
    private LockOperation.@Nullable Take take;
    private @Nullable LockClaim claim;
    private RaftClient.@Nullable Call call;
    private Timer timer;
    private long deadlineMillis;
    private long turnFence = -1;
    private long id;
    private boolean waits;

    /** The first operation is a take or a renewal. */
    Waiter(LockClient client, RaftClient raft, Scheduler scheduler, LockOperation first, long id, boolean keepPlace) {
        this.client = client;
        this.raft = raft;
        this.scheduler = scheduler;
        this.timer = Timer.NONE;
        this.next = first;
        this.take = first instanceof LockOperation.Take made ? made : null;
        this.id = id;
        this.keepPlace = keepPlace;
    }

    void start(long waitMillis) {
        deadlineMillis = scheduler.now() + Math.min(waitMillis, Time.NEVER);
        waits = waitMillis > 0;
        ask();
    }

    void turn(LockOutcome.Turn turn) {
        if (turn.id() != id || result.isDone()) {
            return;
        }
        // This message may come before the reply that gives the claim's fence.
        turnFence = turn.fence();
        if (call == null
                && claim != null
                && claim.key().id() == id
                && claim.key().fence() == turnFence) {
            timer.cancel();
            placed(new LockClaim(claim.key(), true, client.host(), claim.ttlMillis(), claim.renewedAtMillis()));
        }
    }

    /** Ends its work. A claim that it made and handed to nobody is released, and a cancelled wait leaves the queue. */
    void finish() {
        timer.cancel();
        if (call != null) {
            call.drop();
        }
        if (take != null && result.isCompletedExceptionally()) {
            client.abandon(new LockOperation.Release(take.lock(), id, ""));
        } else if (result.isCancelled() && waits) {
            client.abandon(new LockOperation.Withdraw(lock(), id, ""));
        }
    }

    private void ask() {
        if (result.isDone()) {
            return;
        }
        long leastPatience = raft.timing().repeatMillis();
        long left = deadlineMillis - scheduler.now() + leastPatience;
        long patience = claim == null ? raft.patienceMillis() : Math.min(raft.patienceMillis(), left);
        call = raft.call(next, Math.max(patience, leastPatience), this::answered);
    }

    private void answered(LockOutcome outcome, long sentAtMillis) {
        call = null;
        boolean patient = claim != null && scheduler.now() < deadlineMillis;
        if (outcome instanceof LockOutcome.Place place) {
            LockClaim.Key key = new LockClaim.Key(lock(), id, place.fence());
            boolean held = place.held() || place.fence() == turnFence;
            next = new LockOperation.Renew(key.lock(), id, key.fence(), "");
            placed(new LockClaim(key, held, place.holder(), place.ttlMillis(), sentAtMillis));
        } else if (outcome instanceof LockOutcome.Refused refused) {
            if (patient && refused.kind() == UNAVAILABLE) {
                timer = scheduler.after(raft.timing().pollMillis(), this::askAfresh);
            } else {
                result.completeExceptionally(refused.toException());
            }
        } else if (outcome instanceof LockOutcome.Stale) {
            if (scheduler.now() < deadlineMillis + raft.patienceMillis()) {
                takeAnew(next);
                ask();
            } else {
                result.completeExceptionally(
                        new OrreryException(UNAVAILABLE, "the voters are too busy to serve a request for " + lock()));
            }
        } else if (take != null && patient) {
            // Its place ran out while the voters were away, so it queues again.
            takeAnew(take);
            ask();
        } else {
            result.completeExceptionally(new OrreryException(
                    take == null ? NOT_FOUND : UNAVAILABLE,
                    "the lease on " + lock() + " has run out or been released"));
        }
    }

    /** A take that got no answer may have made a claim. */
    private void askAfresh() {
        if (next instanceof LockOperation.Take unanswered) {
            client.abandon(new LockOperation.Release(unanswered.lock(), id, ""));
            takeAnew(unanswered);
        }
        ask();
    }

    /** The voters run a take once, so each attempt has an id of its own. */
    private void takeAnew(LockOperation last) {
        if (last instanceof LockOperation.Take spent) {
            id = client.newId();
            take = new LockOperation.Take(spent.lock(), id, spent.host(), spent.ttlMillis(), spent.queue());
            next = take;
            turnFence = -1;
        }
    }

    private void placed(LockClaim latest) {
        claim = latest;
        long now = scheduler.now();
        long ageMillis = raft.leaseNow() - latest.renewedAtMillis();
        if (!latest.held() && now < deadlineMillis) {
            // The news that its turn has come may be lost, so it asks often even if its lease is long.
            long period = Math.min(raft.timing().replyMillis(), LockClaim.beatMillis(latest.ttlMillis()));
            timer = scheduler.after(Math.min(deadlineMillis - now, period - ageMillis), this::ask);
        } else if (!latest.held() && !keepPlace) {
            result.completeExceptionally(
                    LockOutcome.Refused.held(lock(), latest.holder()).toException());
        } else if (!latest.held() || ageMillis <= latest.ttlMillis() / 3) {
            result.complete(latest);
        } else if (now < deadlineMillis + raft.patienceMillis()) {
            // Too little of the lease is left to be of use.
            ask();
        } else {
            result.completeExceptionally(new OrreryException(
                    UNAVAILABLE, "the voters take over a third of the lease to answer: ask for a longer time to live"));
        }
    }

    private String lock() {
        return next instanceof LockOperation.Take first ? first.lock() : ((LockOperation.Renew) next).lock();
    }
}
