package dev.orrery.protocol.overlay;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import org.jspecify.annotations.Nullable;

/** A changed cell on the wire, whole or as a patch. The message that carries it says which. */
public sealed interface CellUpdate permits Cell, CellPatch {
    /** The new cell; null if this is a patch that does not fit what is held, or gives other than the sender has. */
    @Nullable
    Cell applyTo(@Nullable Cell held, long heldVersion);

    /** Roughly. */
    long sizeBytes();

    void write(ByteWriter out);

    static CellUpdate read(boolean isPatch, ByteReader in) {
        return isPatch ? CellPatch.read(in) : Cell.read(in);
    }
}
