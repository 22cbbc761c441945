package dev.orrery.coordination.locks;

import dev.orrery.base.Time;
import dev.orrery.base.Timer;
import dev.orrery.coordination.locks.wire.LockOperation;
import dev.orrery.coordination.locks.wire.LockOutcome;
import dev.orrery.protocol.services.Platform;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Renews a claim that holds its lock, and gives it up for lost a fifth of the lease before it could run out. */
public final class Holding {
    private final RaftClient board;
    private final Platform platform;
    private final Consumer<String> onLost;
    private volatile LockClaim claim;
    private volatile boolean ended;
    private RaftClient.@Nullable Call call;
    private Timer renewal;
    private Timer alarm;

    Holding(RaftClient board, LockClaim claim, Consumer<String> onLost) {
        this.board = board;
        this.platform = board.platform;
        this.claim = claim;
        this.onLost = onLost;
        this.renewal = Timer.NONE;
        this.alarm = Timer.NONE;
        plan();
    }

    public LockClaim.Key key() {
        return claim.key();
    }

    /** How much longer nobody else can hold the lock, unless it is released. Any thread may ask. */
    public long remainingMillis(long nowMillis) {
        return Math.max(0, claim.validMillis(board.leaseMillis(nowMillis)));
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
    void plan() {
        alarm.cancel();
        renewal.cancel();
        if (call != null) {
            call.drop();
        }
        alarm = board.atLeaseTime(giveUpAtMillis(), this::giveUp);
        renewal = board.atLeaseTime(claim.renewedAtMillis() + LockClaim.beatMillis(claim.ttlMillis()), this::renew);
    }

    private long giveUpAtMillis() {
        long from = claim.renewedAtMillis();
        return from + claim.validMillis(from) - LockClaim.beatMillis(claim.ttlMillis());
    }

    private void giveUp() {
        boolean late = board.leaseNow() - giveUpAtMillis() > RaftClient.RETRY_MILLIS;
        lose("it could not be renewed: " + (late ? "this host was paused or suspended" : board.whyNoLock()));
    }

    private void renew() {
        LockClaim.Key key = claim.key();
        call = board.call(
                new LockOperation.Renew(key.lock(), key.id(), key.fence(), ""), Time.NEVER, (outcome, sentAt) -> {
                    if (board.leaseNow() >= giveUpAtMillis()) {
                        // After a pause the reply comes before the alarm, but the holder may have seen the lease run
                        // out.
                        giveUp();
                    } else if (outcome instanceof LockOutcome.Place) {
                        claim = new LockClaim(key, true, claim.holder(), claim.ttlMillis(), sentAt);
                        plan();
                    } else if (outcome instanceof LockOutcome.Gone) {
                        lose("the voters no longer know it");
                    } else if (outcome instanceof LockOutcome.Stale) {
                        renew();
                    } else {
                        renewal = platform.after(RaftClient.RETRY_MILLIS, this::renew);
                    }
                });
    }
}
