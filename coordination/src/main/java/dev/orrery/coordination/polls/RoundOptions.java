package dev.orrery.coordination.polls;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import dev.orrery.base.ByteReader;
import dev.orrery.base.Inputs;
import dev.orrery.base.MalformedException;

/**
 * Which round of a name is meant, and how long it is kept if this is its first use.
 *
 * @param generation 0 for the current one
 * @param lateMillis how long after a barrier has opened a newcomer that names no generation still passes it
 */
public record RoundOptions(long generation, long retentionMillis, long lateMillis) {
    public static final long DEFAULT_LATE_MILLIS = 0;
    public static final long MAX_RETENTION_MILLIS = 365 * 86_400_000L;
    static final long MAX_GENERATION = (1L << 53) - 1;

    public RoundOptions {
        Inputs.within(generation, 0, MAX_GENERATION, "the generation");
        if (retentionMillis < 1_000 || retentionMillis > MAX_RETENTION_MILLIS) {
            throw new OrreryException(BAD_INPUT, "the retention must be from a second to 365 days");
        }
        Inputs.within(lateMillis, 0, MAX_RETENTION_MILLIS, "the lateness in milliseconds");
    }

    public RoundOptions(long generation, long retentionMillis) {
        this(generation, retentionMillis, DEFAULT_LATE_MILLIS);
    }

    static long readGeneration(ByteReader in) {
        long generation = in.varint();
        // Generations after the last that can be named may still be begun.
        if (generation < 0 || generation > Long.MAX_VALUE / 2) {
            throw new MalformedException("a generation is out of range");
        }
        return generation;
    }
}
