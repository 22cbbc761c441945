package dev.orrery.sql.plan;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Query#encode} wrote, and what merging has since learned about those bytes. It must only ever be used with
 * the query that it is a state of. Only {@link #bytes} may be called from more than one thread.
 */
public final class EncodedState {
    private final byte[] bytes;

    /** Null until a merge has needed it. */
    @Nullable
    RowIndex index;

    /** Null until it has been needed. */
    @Nullable
    KeySketch sketch;

    /** The states that it was merged from, if known. Their sketches give its own. */
    List<EncodedState> parts = List.of();

    public EncodedState(byte[] bytes) {
        this.bytes = bytes;
    }

    /** They must not be changed. */
    public byte[] bytes() {
        return bytes;
    }
}
