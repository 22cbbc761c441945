package dev.orrery.protocol.services;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where something outlives a restart, as a sequence of batches. */
public interface Disk {
    /** Keeps nothing. */
    Disk NONE = new Disk() {
        @Override
        public List<byte[]> recovered() {
            return List.of();
        }

        @Override
        public void write(byte[] batch, boolean replace, Consumer<@Nullable String> done) {
            done.accept(null);
        }
    };

    /** The batches that earlier runs wrote, in order. The last may be one whose write was never reported. */
    List<byte[]> recovered();

    /**
     * The format version of the batches that {@link #recovered} last gave.
     *
     * @param current the version that the caller writes, which is the answer of a disk that no older release has used
     */
    default int recoveredVersion(int current) {
        return current;
    }

    /**
     * Writes a batch, whole or not at all. Each waits for the one before. A run's first write replaces, and so does the
     * one after a failure.
     *
     * @param replace whether it takes the place of all earlier batches
     * @param done called on the node's thread, once the batch would outlive a power cut: with null, or with why not
     */
    void write(byte[] batch, boolean replace, Consumer<@Nullable String> done);
}
