package dev.orrery.protocol.services;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One file that outlives a restart, as a sequence of batches. Only a {@link DurableLog} writes to it. */
public interface Disk {
    /** Keeps nothing. */
    Disk NONE = new Disk() {
        @Override
        public List<byte[]> recovered() {
            return List.of();
        }

        @Override
        public void write(Batch batch, boolean replace, Consumer<@Nullable String> done) {
            done.accept(null);
        }
    };

    /**
     * Records that are written together. It never changes, so a real disk can encode it off the node's thread, and a
     * simulated one can keep it without encoding it.
     */
    interface Batch {
        byte[] encode();

        static Batch of(byte[] bytes) {
            return () -> bytes;
        }
    }

    /** The batches that earlier runs wrote, in order. The last may be one whose write was never reported. */
    List<byte[]> recovered();

    /**
     * Writes a batch, whole or not at all. Only one write is under way at a time. A run's first write replaces, and so
     * does the one after a failure.
     *
     * @param replace whether it takes the place of all earlier batches
     * @param done called on the node's thread, once the batch would outlive a power cut: with null, or with why not
     */
    void write(Batch batch, boolean replace, Consumer<@Nullable String> done);
}
