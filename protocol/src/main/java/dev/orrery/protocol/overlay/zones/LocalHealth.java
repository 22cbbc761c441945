package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Time;

/** Whether this host hears anyone. One that does not cannot tell others' deaths from its own deafness. */
final class LocalHealth {
    /** Longer than any gap between a healthy host's heartbeats, and shorter than the time to evict. */
    private static final long CUT_OFF_MILLIS = 2_000;

    private final Time time;
    private long heardAt = Time.LONG_AGO;
    private long connectedSince = Time.LONG_AGO;
    private long confirmedAt = Time.LONG_AGO;

    LocalHealth(Time time) {
        this.time = time;
    }

    void heard() {
        if (isCutOff()) {
            connectedSince = time.now();
        }
        heardAt = time.now();
    }

    boolean isCutOff() {
        return time.since(heardAt) > CUT_OFF_MILLIS;
    }

    /** When the last silence ended. */
    long connectedSince() {
        return connectedSince;
    }

    /** A peer's tables matched, or it sent what they lacked. */
    void confirmed() {
        confirmedAt = time.now();
    }

    long confirmedAt() {
        return confirmedAt;
    }
}
