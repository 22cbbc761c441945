package dev.orrery.sim.cluster;

import org.jspecify.annotations.Nullable;

/** The latest immutable value of each fingerprint, as far as a fixed number of slots allows. */
final class SharedValues {
    private static final int SLOTS = 1 << 18;

    private final long[] fingerprints = new long[SLOTS];
    private final @Nullable Object[] values = new Object[SLOTS];

    @SuppressWarnings("unchecked") // Values of one fingerprint are of one type.
    <T> T share(long fingerprint, T value) {
        int slot = (int) (fingerprint & (SLOTS - 1));
        Object held = values[slot];
        if (held != null && fingerprints[slot] == fingerprint) {
            return (T) held;
        }
        fingerprints[slot] = fingerprint;
        values[slot] = value;
        return value;
    }
}
