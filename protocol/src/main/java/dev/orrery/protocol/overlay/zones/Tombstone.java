package dev.orrery.protocol.overlay.zones;

/**
 * A tombstone, and when it goes.
 *
 * @param witnessed false if this host made it while it heard nobody. It may itself have been the one cut off, so it
 *     tells nobody yet, and any word of life overrules it.
 */
record Tombstone(Row row, long expiresAt, boolean witnessed) {
    /** Whether peers are expected to hold it too. One that holds nothing for a dissolved range lacks nothing. */
    boolean isShared() {
        return witnessed && !row.isDissolved();
    }
}
