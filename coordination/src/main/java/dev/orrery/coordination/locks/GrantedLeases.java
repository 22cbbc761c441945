package dev.orrery.coordination.locks;

import dev.orrery.base.Time;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * When the claims that were made or renewed through this host run out. Voters that have lost their logs ask, and wait
 * that long.
 */
final class GrantedLeases {
    private static final int MAX_CLAIMS = 10_000;

    private final Map<Long, Long> untilMillis = new LinkedHashMap<>();
    private long evictedUntilMillis = Time.LONG_AGO;

    void granted(long id, long endMillis) {
        untilMillis.merge(id, endMillis, Math::max);
        if (untilMillis.size() > MAX_CLAIMS) {
            Map.Entry<Long, Long> oldest = untilMillis.entrySet().iterator().next();
            evictedUntilMillis = Math.max(evictedUntilMillis, oldest.getValue());
            untilMillis.remove(oldest.getKey());
        }
    }

    void released(long id) {
        untilMillis.remove(id);
    }

    /** How long until the last has run out, by any host's clock. */
    long remainingMillis(long nowMillis) {
        long last = untilMillis.values().stream().reduce(evictedUntilMillis, Math::max);
        long millis = Math.max(0, last - nowMillis);
        return millis + millis / LockClaim.DRIFT_PARTS;
    }
}
