package dev.orrery.sim.cluster;

import dev.orrery.base.Hashes;

/**
 * The Gilbert-Elliott model of loss: a path is in a good state, which loses nothing, or in a bad one, which loses all.
 *
 * <p>The state changes with time and not with each packet, so sending more does not end a burst sooner. Time is cut into
 * slots, and in each the state is either kept or drawn anew. The draws are hashes, so a path takes no memory: its state is
 * found by going back to its last draw.
 *
 * @param share the share of the time that a path is bad
 * @param meanMillis the mean length of a burst
 */
record BurstLoss(double share, int meanMillis) {
    private static final int SLOTS_PER_BURST = 8;

    boolean isBad(long path, long now) {
        long slotMillis = Math.max(1, meanMillis / SLOTS_PER_BURST);
        // A draw ends a burst only if it comes out good.
        double drawChance = Math.min(1, slotMillis / (meanMillis * (1 - share)));
        for (long slot = now / slotMillis; ; slot--) {
            double chance = (Hashes.of(~path, slot) >>> 11) * 0x1p-53;
            if (chance < drawChance) {
                return chance < drawChance * share;
            }
        }
    }
}
