package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Signal;
import dev.orrery.base.Time;

/** Whether this host hears anyone. One that does not cannot tell whether the others have failed or it is cut off. */
final class LocalHealth {
    /** Fires when a packet ends a time of being cut off. */
    final Signal reconnected = new Signal();

    private final Time time;
    private final ZoneTiming timing;
    private long heardAt = Time.LONG_AGO;
    private long connectedSince = Time.LONG_AGO;
    private long inSyncAt = Time.LONG_AGO;

    LocalHealth(Time time, ZoneTiming timing) {
        this.time = time;
        this.timing = timing;
    }

    void heard() {
        if (isCutOff()) {
            connectedSince = time.now();
            reconnected.fire();
        }
        heardAt = time.now();
    }

    boolean isCutOff() {
        return time.since(heardAt) > timing.cutOffMillis();
    }

    long connectedSince() {
        return connectedSince;
    }

    /** A peer's tables matched this host's, or it sent what they lacked. */
    void sawInSync() {
        inSyncAt = time.now();
    }

    long inSyncAt() {
        return inSyncAt;
    }
}
