package dev.orrery.protocol.queries;

import dev.orrery.api.Connectivity;
import dev.orrery.api.Coverage;
import dev.orrery.api.OrreryException;
import dev.orrery.base.Names;
import dev.orrery.base.Time;
import org.jspecify.annotations.Nullable;

/**
 * Keeps from a watcher the readings that it should not act on, so that the last good one stands. Those are readings that
 * have lost hosts while this host is not known to be {@linkplain Connectivity#CONNECTED connected}, and readings that
 * newly lack live hosts, as they do for a moment after a query is installed or replaced.
 */
final class LastGoodWatcher implements Watcher {
    private final Time time;
    private final PartitionDetector detector;
    private final Watcher watcher;
    private @Nullable Coverage good;
    private @Nullable Reading waiting;
    private long missingSince = Time.NEVER;
    private boolean toldHeld;

    LastGoodWatcher(Time time, PartitionDetector detector, Watcher watcher) {
        this.time = time;
        this.detector = detector;
        this.watcher = watcher;
    }

    @Override
    public void changed(Reading reading) {
        waiting = reading;
    }

    @Override
    public void held(OrreryException reason) {
        waiting = null;
        watcher.held(reason);
    }

    @Override
    public void ended(OrreryException reason) {
        watcher.ended(reason);
    }

    /** Passes on the latest reading if it may. Returns when to try again, if the connectivity stays as it is. */
    long release() {
        Reading reading = waiting;
        if (reading == null) {
            return Time.NEVER;
        }
        Coverage latest = reading.coverage();
        Connectivity connectivity = detector.status();
        if (connectivity != Connectivity.CONNECTED && (latest == null || hasLostHosts(latest))) {
            if (connectivity.isCutOff()) {
                tellHeld(connectivity.explanation());
            }
            return Time.NEVER;
        }
        if (latest != null && newlyLacksLiveHosts(latest)) {
            missingSince = Math.min(missingSince, time.now());
            long releaseAt = missingSince + detector.timing().missingMillis();
            if (time.now() < releaseAt) {
                return releaseAt;
            }
            long expected = Math.max(
                    good == null ? 0 : good.hosts(),
                    latest.hosts() + latest.missing().size());
            if (2 * latest.hosts() < expected) {
                tellHeld("most hosts are missing from the answer: " + Names.few(latest.missing()));
                return Time.NEVER;
            }
        }
        good = latest;
        waiting = null;
        missingSince = Time.NEVER;
        toldHeld = false;
        watcher.changed(reading);
        return Time.NEVER;
    }

    private boolean hasLostHosts(Coverage latest) {
        if (good == null) {
            return latest.failed() > 0 || !latest.missing().isEmpty();
        }
        return latest.hosts() < good.hosts() || latest.failed() > good.failed();
    }

    private boolean newlyLacksLiveHosts(Coverage latest) {
        if (good == null || latest.missing().isEmpty()) {
            return !latest.missing().isEmpty();
        }
        return latest.hosts() < good.hosts() && !latest.missing().equals(good.missing());
    }

    private void tellHeld(String reason) {
        if (!toldHeld) {
            toldHeld = true;
            String lead = good == null ? "there is no answer to act on yet: " : "the last answer stands: ";
            watcher.held(new OrreryException(OrreryException.Kind.UNAVAILABLE, lead + reason));
        }
    }
}
