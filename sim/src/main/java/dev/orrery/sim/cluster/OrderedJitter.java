package dev.orrery.sim.cluster;

import dev.orrery.base.Hashes;

/**
 * A delay that varies and yet keeps a path's packets in order, as a queue of other people's traffic does.
 *
 * <p>Every {@code maxMillis} the delay takes a random value of up to {@code maxMillis}, and between those times it moves in
 * a straight line. So it never falls faster than time passes, and no packet overtakes another. The values are hashes, so
 * a path takes no memory.
 */
record OrderedJitter(int maxMillis) {
    long delayMillis(long path, long now) {
        long period = now / maxMillis;
        long elapsed = now % maxMillis;
        return (valueAt(path, period) * (maxMillis - elapsed) + valueAt(path, period + 1) * elapsed) / maxMillis;
    }

    private long valueAt(long path, long period) {
        return Math.floorMod(Hashes.of(path, period), maxMillis + 1L);
    }
}
