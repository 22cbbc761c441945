package dev.orrery.sim.rounds;

/** Random numbers that depend only on a seed and on what they are for, and so not on the order in which threads ask. */
record Chance(long seed) {
    private static final long GOLDEN = 0x9E3779B97F4A7C15L;

    /** An independent source, for one purpose. */
    Chance forPurpose(String purpose) {
        return new Chance(mix(seed * GOLDEN + purpose.hashCode()));
    }

    long bits(int subject, long time) {
        return mix(seed + (time << 32 | subject) * GOLDEN);
    }

    /** From 0 up to 1. */
    double uniform(int subject, long time) {
        return (bits(subject, time) >>> 11) * 0x1p-53;
    }

    /** The finalizer of SplitMix64. */
    private static long mix(long value) {
        long mixed = (value ^ (value >>> 30)) * 0xBF58476D1CE4E5B9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94D049BB133111EBL;
        return mixed ^ (mixed >>> 31);
    }
}
