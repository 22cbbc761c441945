package dev.orrery.protocol.queries;

import dev.orrery.protocol.overlay.Overlay;

/**
 * How long {@link PartitionDetector} and {@link LastGoodWatcher} wait for each thing. The figures in the comments are for a
 * quick network and the default failure timeout.
 *
 * @param detectionMillis see {@link Overlay#detectionMillis}
 */
record PartitionTiming(long detectionMillis) {
    /** 6,000: longer than from one step of a partition's evictions to the next, even if a new issuer must take over. */
    long stepGapMillis() {
        return 2 * detectionMillis;
    }

    /** 18,000: so that a large fleet in which hosts keep failing is not in doubt for ever. */
    long maxDoubtMillis() {
        return 3 * stepGapMillis();
    }

    /** 100: the least time between roll calls. */
    long rollCallGapMillis() {
        return Overlay.quickRoundTripMillis(detectionMillis);
    }

    /** 1,000: after a roll call that too few answered. */
    long rollCallRetryMillis() {
        return detectionMillis / 3;
    }

    /** 2,000: longer than any gap between heartbeats, and shorter than the time to evict. */
    long silenceMillis() {
        return detectionMillis * 2 / 3;
    }

    /** 5,000: hosts return in steps too. This long after the last one that came back, the rest are taken for dead. */
    long returnGapMillis() {
        return detectionMillis * 5 / 3;
    }

    /** 1,000: for the states of hosts that have all returned to arrive. */
    long returnedMillis() {
        return detectionMillis / 3;
    }

    /** 2,000: after this, a reading that has at least half of the hosts is passed on, and names the rest as missing. */
    long missingMillis() {
        return detectionMillis * 2 / 3;
    }
}
