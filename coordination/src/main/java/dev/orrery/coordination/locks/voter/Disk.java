package dev.orrery.coordination.locks.voter;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where a voter keeps its log, as a sequence of batches. */
public interface Disk {
    /** The batches that earlier runs wrote, in order. The last may be one whose write was never reported. */
    List<byte[]> recovered();

    /**
     * Writes a batch, whole or not at all. A run's first write replaces, and each waits for the one before.
     *
     * @param replace whether it takes the place of all earlier batches
     * @param done called later on the node's thread, once the batch would outlive a power cut: with null, or with why not
     */
    void write(byte[] batch, boolean replace, Consumer<@Nullable String> done);
}
