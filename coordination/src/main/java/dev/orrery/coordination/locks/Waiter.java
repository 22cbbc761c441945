package dev.orrery.coordination.locks;

import static dev.orrery.protocol.OrreryException.Kind.NOT_FOUND;
import static dev.orrery.protocol.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.coordination.locks.wire.Operation;
import dev.orrery.coordination.locks.wire.Outcome;
import dev.orrery.protocol.OrreryException;
import dev.orrery.protocol.Platform;
import dev.orrery.protocol.support.Time;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Makes or renews one claim, and keeps it alive until it holds its lock or the wait is over. */
final class Waiter {
    /** News of a turn is not acknowledged, so this bounds what its loss costs. */
    private static final long MAX_BEAT_MILLIS = 2_000;

    private static final long LAST_CALL_MILLIS = 1_000;

    final CompletableFuture<Claim> result = new CompletableFuture<>();

    private final LockClient client;
    private final Switchboard board;
    private final Platform platform;
    private final boolean keepPlace;
    private Operation next;
    private Operation.@Nullable Take take;
    private @Nullable Claim claim;
    private Switchboard.@Nullable Call call;
    private Platform.Timer timer;
    private long deadlineMillis;
    private long turnFence = -1;
    private long id;
    private boolean waits;

    /** The first operation is a take or a renewal. */
    Waiter(LockClient client, Switchboard board, Operation first, long id, boolean keepPlace) {
        this.client = client;
        this.board = board;
        this.platform = board.platform;
        this.timer = Platform.Timer.NONE;
        this.next = first;
        this.take = first instanceof Operation.Take made ? made : null;
        this.id = id;
        this.keepPlace = keepPlace;
    }

    void start(long waitMillis) {
        deadlineMillis = platform.now() + Math.min(waitMillis, Time.NEVER);
        waits = waitMillis > 0;
        ask();
    }

    void turn(Outcome.Turn turn) {
        if (turn.id() != id || result.isDone()) {
            return;
        }
        // The news may outrun the reply that tells the claim's fence.
        turnFence = turn.fence();
        if (call == null
                && claim != null
                && claim.key().id() == id
                && claim.key().fence() == turnFence) {
            timer.cancel();
            placed(new Claim(claim.key(), true, client.host(), claim.ttlMillis(), claim.renewedAtMillis()));
        }
    }

    /** Ends its work. A claim that it made and handed to nobody is released, and a cancelled wait leaves the queue. */
    void finish() {
        timer.cancel();
        if (call != null) {
            call.drop();
        }
        if (take != null && result.isCompletedExceptionally()) {
            client.abandon(new Operation.Release(take.lock(), id, ""));
        } else if (result.isCancelled() && waits) {
            client.abandon(new Operation.Withdraw(lock(), id, ""));
        }
    }

    private void ask() {
        if (result.isDone()) {
            return;
        }
        long left = deadlineMillis - platform.now() + LAST_CALL_MILLIS;
        long patience = claim == null ? Switchboard.PATIENCE_MILLIS : Math.min(Switchboard.PATIENCE_MILLIS, left);
        call = board.call(next, Math.max(patience, LAST_CALL_MILLIS), this::answered);
    }

    private void answered(Outcome outcome, long sentAtMillis) {
        call = null;
        boolean patient = claim != null && platform.now() < deadlineMillis;
        if (outcome instanceof Outcome.Place place) {
            Claim.Key key = new Claim.Key(lock(), id, place.fence());
            boolean held = place.held() || place.fence() == turnFence;
            next = new Operation.Renew(key.lock(), id, key.fence(), "");
            placed(new Claim(key, held, place.holder(), place.ttlMillis(), sentAtMillis));
        } else if (outcome instanceof Outcome.Refused refused) {
            if (patient && refused.kind() == UNAVAILABLE) {
                timer = platform.after(Switchboard.RETRY_MILLIS, this::askAfresh);
            } else {
                result.completeExceptionally(refused.toException());
            }
        } else if (outcome instanceof Outcome.Stale) {
            if (platform.now() < deadlineMillis + Switchboard.PATIENCE_MILLIS) {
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
        if (next instanceof Operation.Take unanswered) {
            client.abandon(new Operation.Release(unanswered.lock(), id, ""));
            takeAnew(unanswered);
        }
        ask();
    }

    /** The voters run a take once, so each attempt has an id of its own. */
    private void takeAnew(Operation last) {
        if (last instanceof Operation.Take spent) {
            id = client.newId();
            take = new Operation.Take(spent.lock(), id, spent.host(), spent.ttlMillis(), spent.queue());
            next = take;
            turnFence = -1;
        }
    }

    private void placed(Claim latest) {
        claim = latest;
        long now = platform.now();
        long ageMillis = board.leaseNow() - latest.renewedAtMillis();
        if (!latest.held() && now < deadlineMillis) {
            long beat = Math.min(MAX_BEAT_MILLIS, Claim.beatMillis(latest.ttlMillis()));
            timer = platform.after(Math.min(deadlineMillis - now, beat - ageMillis), this::ask);
        } else if (!latest.held() && !keepPlace) {
            result.completeExceptionally(
                    Outcome.Refused.held(lock(), latest.holder()).toException());
        } else if (!latest.held() || ageMillis <= latest.ttlMillis() / 3) {
            result.complete(latest);
        } else if (now < deadlineMillis + Switchboard.PATIENCE_MILLIS) {
            // Too little of the lease is left to be of use.
            ask();
        } else {
            result.completeExceptionally(new OrreryException(
                    UNAVAILABLE, "the voters take over a third of the lease to answer: ask for a longer time to live"));
        }
    }

    private String lock() {
        return next instanceof Operation.Take first ? first.lock() : ((Operation.Renew) next).lock();
    }
}
