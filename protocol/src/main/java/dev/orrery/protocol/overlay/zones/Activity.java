package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;

/** How fast one table is changing, and when it last did. */
final class Activity {
    private final TokenBucket changes = new TokenBucket(6, 3);
    private long changedAt = Time.LONG_AGO;
    private long contactsChangedAt = Time.LONG_AGO;
    private long headsChangedAt = Time.LONG_AGO;
    private long failureAt = Time.LONG_AGO;

    void rowChanged(long now) {
        changedAt = now;
        changes.take(now);
    }

    void contactsChanged(long now) {
        contactsChangedAt = now;
    }

    /** In this table or one below it. */
    void headsChanged(long now) {
        headsChangedAt = now;
    }

    long headsChangedAt() {
        return headsChangedAt;
    }

    /** A row was found to have failed, in this table or one below it. */
    void rowFailed(long now) {
        failureAt = now;
    }

    long failureAt() {
        return failureAt;
    }

    void expectBurst(long now) {
        changes.exhaust(now);
    }

    /** Whether it changes more than about three times a second. */
    boolean isBusy(long now) {
        return changes.isSpent(now);
    }

    /** Whether it is busy at this moment, and with states alone: no host has come or gone lately. */
    boolean isChurning(long now, ZoneTiming timing) {
        return isBusy(now)
                && now - changedAt < timing.fastGossipMillis()
                && now - contactsChangedAt > timing.cutOffMillis();
    }
}
