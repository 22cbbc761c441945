package dev.orrery.coordination.polls;

import static dev.orrery.protocol.OrreryException.Kind.BAD_INPUT;

import dev.orrery.coordination.support.Inputs;
import dev.orrery.protocol.OrreryException;

/**
 * Which round of a name is meant, and how long it is kept if this is its first use.
 *
 * @param generation 0 for the current one
 */
public record Terms(long generation, long retentionMillis) {
    public static final long MAX_GENERATION = (1L << 53) - 1;
    public static final long MAX_RETENTION_MILLIS = 365 * 86_400_000L;

    public Terms {
        Inputs.within(generation, 0, MAX_GENERATION, "the generation");
        if (retentionMillis < 1_000 || retentionMillis > MAX_RETENTION_MILLIS) {
            throw new OrreryException(BAD_INPUT, "the retention must be from a second to 365 days");
        }
    }
}
