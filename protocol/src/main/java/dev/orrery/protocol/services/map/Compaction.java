package dev.orrery.protocol.services.map;

import dev.orrery.protocol.services.map.ReplicatedMap.Write;
import java.util.Collection;
import java.util.List;

/**
 * Decides when a {@link ReplicatedMap}'s old removals are compacted into a summary, and what that summary lists.
 *
 * <p>A summary is a write that lists every dot that its writer knew to be replaced. A removal, or a
 * replaced put, is dropped once a summary lists all that it does. A summary says nothing that those did not, so it
 * cannot matter who made one, or what that host had missed. A run numbers its writes in order, so a summary takes about
 * 11 bytes a run and 2 a live put, however many writes there were.
 *
 * <p><b>The limit.</b> A host that returns with a put may be its only holder, or may have missed its removal. To tell
 * which, the others must remember something of every run that ever wrote, so no design is both exact and bounded. This
 * one is exact until a summary reaches {@link #MAX_SUMMARY_BYTES}: about 90,000 runs, counting only those that wrote
 * something that has since been replaced. It then forgets the runs that have been still the longest. A host that was
 * away for all of those 90,000 could bring a value back. None is ever lost.
 */
public final class Compaction {
    public static final int MAX_SUMMARY_BYTES = 1_000_000;

    private static final int MIN_GARBAGE_BYTES = 4 << 10;
    private static final int MAX_GARBAGE_WRITES = 256;

    private Compaction() {}

    /** Whether a summary would save enough to be worth sending to every host. Garbage is removals and replaced puts. */
    static boolean isDue(List<? extends Write> summaries, int garbageWrites, long garbageBytes) {
        long largest = summaries.stream().mapToLong(Write::sizeBytes).max().orElse(0);
        long saved =
                garbageBytes + summaries.stream().mapToLong(Write::sizeBytes).sum() - largest;
        return saved > MIN_GARBAGE_BYTES + 2 * largest || garbageWrites + summaries.size() > MAX_GARBAGE_WRITES;
    }

    /** The dots for a summary that replaces the earlier ones, and covers as many of the other writes as fit. */
    static DotSet summarize(List<? extends Write> summaries, Collection<? extends Write> unsummarized) {
        DotSet all = new DotSet();
        summaries.forEach(summary -> all.addAll(summary.version().replaces()));
        // What is added now must survive the trimming, or it could never be dropped. The rest waits for the next
        // summary.
        long room = MAX_SUMMARY_BYTES / 2;
        for (Write write : unsummarized) {
            if (room > 0) {
                all.addAll(write.version().replaces());
                room -= write.version().replaces().sizeBytes();
            }
        }
        summaries.forEach(summary -> all.addAll(DotSet.of(summary.version().dot())));
        all.trimTo(MAX_SUMMARY_BYTES);
        return all;
    }
}
