package dev.orrery.coordination.polls;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Where a host's ballots outlive a restart. */
public interface Journal {
    /** Keeps nothing. */
    Journal NONE = new Journal() {
        @Override
        public List<Entry> recover() {
            return List.of();
        }

        @Override
        public void write(byte[] entry, boolean replace, Consumer<@Nullable String> done) {
            done.accept(null);
        }
    };

    /** @param ageMillis how long ago it was written, by a clock that may be wrong */
    record Entry(byte[] bytes, long ageMillis) {}

    /** What earlier runs wrote, in order. It is called once. */
    List<Entry> recover();

    /**
     * Appends an entry, or puts it in place of all the others, and then calls back on the node's thread with null, or with
     * why it was not stored. There is one write at a time, and the one after a failure replaces.
     */
    void write(byte[] entry, boolean replace, Consumer<@Nullable String> done);
}
