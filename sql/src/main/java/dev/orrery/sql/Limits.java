package dev.orrery.sql;

/**
 * How large a query's state may grow before the query fails.
 *
 * @param maxRows the most groups or rows
 * @param maxStateBytes the most that a state may take, encoded
 */
public record Limits(int maxRows, int maxStateBytes) {
    public static final Limits ONE_OFF = new Limits(50_000, 16 << 20);
    public static final Limits STANDING = new Limits(50_000, 4 << 20);

    /** The smallest limit, which leaves room for a state that only reports that a limit was exceeded. */
    private static final int MIN_STATE_BYTES = 512;

    public Limits {
        if (maxRows < 1 || maxStateBytes < MIN_STATE_BYTES) {
            throw new IllegalArgumentException("limits must allow at least one row and " + MIN_STATE_BYTES + " bytes");
        }
    }
}
