package dev.orrery.coordination.locks;

import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Renews a claim that holds its lock. If renewals fail, it reports the lock lost a fifth of the lease before that could
 * run out.
 */
public final class LeaseRenewer {
    private final RaftClient raft;
    private final Scheduler scheduler;
    private final Consumer<String> onLost;
    private volatile LockClaim claim;
    private volatile boolean ended;
    private RaftClient.@Nullable Call call;
    private Timer renewal;
    private Timer alarm;

    LeaseRenewer(RaftClient raft, Scheduler scheduler, LockClaim claim, Consumer<String> onLost) {
        this.raft = raft;
        this.scheduler = scheduler;
        this.claim = claim;
        this.onLost = onLost;
        this.renewal = Timer.NONE;
        this.alarm = Timer.NONE;
        schedule();
    }

    public LockClaim.Key key() {
        return claim.key();
    }

    /** How much longer nobody else can hold the lock, unless it is released. Any thread may ask. */
    public long remainingMillis(long nowMillis) {
        return Math.max(0, claim.validMillis(raft.leaseMillis(nowMillis)));
    }

    /** Whether it has been neither lost nor stopped, and has time left. Any thread may ask. */
    public boolean isHeld(long nowMillis) {
        return !ended && remainingMillis(nowMillis) > 0;
    }

    void stop() {
        ended = true;
        renewal.cancel();
        alarm.cancel();
        if (call != null) {
            call.drop();
        }
    }

    void lose(String reason) {
        if (!ended) {
            stop();
            onLost.accept(reason);
        }
    }

    /** Sets its timers, which stand still while the machine is suspended. */
    void schedule() {
        alarm.cancel();
        renewal.cancel();
        if (call != null) {
            call.drop();
        }
        alarm = raft.atLeaseTime(giveUpAtMillis(), this::giveUp);
        renewal = raft.atLeaseTime(claim.renewedAtMillis() + LockClaim.beatMillis(claim.ttlMillis()), this::renew);
    }

    private long giveUpAtMillis() {
        long from = claim.renewedAtMillis();
        return from + claim.validMillis(from) - LockClaim.beatMillis(claim.ttlMillis());
    }

    private void giveUp() {
        boolean late = raft.leaseNow() - giveUpAtMillis() > raft.timing().pollMillis();
        lose("it could not be renewed: " + (late ? "this host was paused or suspended" : raft.whyNoLock()));
    }

    private void renew() {
        LockClaim.Key key = claim.key();
        call = raft.call(
                new LockOperation.Renew(key.lock(), key.id(), key.fence(), ""), Time.NEVER, (outcome, sentAt) -> {
                    if (raft.leaseNow() >= giveUpAtMillis()) {
                        // After a pause the reply comes before the alarm, but the holder may have seen the lease run
                        // out.
                        giveUp();
                    } else if (outcome instanceof LockOutcome.Place) {
                        claim = new LockClaim(key, true, claim.holder(), claim.ttlMillis(), sentAt);
                        schedule();
                    } else if (outcome instanceof LockOutcome.Gone) {
                        lose("the voters no longer know it");
                    } else if (outcome instanceof LockOutcome.Stale) {
                        renew();
                    } else {
                        renewal = scheduler.after(raft.timing().pollMillis(), this::renew);
                    }
                });
    }
}
