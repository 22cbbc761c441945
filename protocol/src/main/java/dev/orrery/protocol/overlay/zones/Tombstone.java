package dev.orrery.protocol.overlay.zones;

/**
 * A row that is not alive, and when it is to be dropped.
 *
 * @param confirmed false if this host made it while it heard nobody. It may itself have been the one cut off, so it
 *     tells nobody yet, and any other version of the row replaces it.
 */
record Tombstone(Row row, long expiresAt, boolean confirmed) {
    /** Whether peers are expected to hold it too. They need nothing for a dissolved range. */
    boolean isShared() {
        return confirmed && !row.isDissolved();
    }
}
