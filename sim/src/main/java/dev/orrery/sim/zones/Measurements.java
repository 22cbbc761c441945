package dev.orrery.sim.zones;

import dev.orrery.api.Answer;
import java.util.List;
import java.util.Map;

/**
 * What one {@link Study} found.
 *
 * @param startMillis from a cold start until every host counted every other; -1 if the fleet began converged
 * @param updateMillis for each change, the time until every live host's answer showed it, in rising order
 * @param queryMillis how long the answer took
 * @param changing the load while those changes, and any churn, went on
 */
public record Measurements(
        int hosts,
        Answer answer,
        long startMillis,
        List<Long> updateMillis,
        long queryMillis,
        int maxRowsPerHost,
        Load idle,
        Load changing,
        Uplinks uplinks) {

    /** What was sent into the top zones' links in the whole run, and what their queues dropped. Both are 0 if they have no rate. */
    public record Uplinks(long offeredBytes, long droppedBytes) {}

    /** Bytes sent a second, with IP headers: by the mean host, by the busiest, and from one top zone to another. */
    public record Load(long mean, long max, Map<String, Map<String, Long>> byPair) {}

    /** By nearest rank. */
    public long updateMillis(int percentile) {
        return updateMillis.get(Math.max(0, (updateMillis.size() * percentile + 99) / 100 - 1));
    }
}
