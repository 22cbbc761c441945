package dev.orrery.protocol.services.map;

/**
 * Names one write to a {@link ReplicatedMap}.
 *
 * @param run a random number that its writer drew, and never stores
 * @param counter the write's place among those of the run
 */
public record Dot(long run, long counter) {
    public static final long MAX_COUNTER = 1L << 62;

    /** Holds the place of a dot in writes that nothing can replace. */
    static final Dot NONE = new Dot(0, 0);
}
