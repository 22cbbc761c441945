package dev.orrery.protocol.overlay;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** Waits for replies of disjoint hosts, and merges them in the order in which they were expected. */
public final class ReplyCollector {
    /** Replies are merged in order at the end, unless they come to this much first. */
    private static final long EARLY_MERGE_BYTES = 1 << 20;

    private final Function<List<byte[]>, byte[]> merge;
    private final String whole;
    private final Consumer<Reply> done;
    private final NavigableMap<Integer, Reply> arrived = new TreeMap<>();
    private int expected;
    private int outstanding = 1;
    private long heldBytes;
    private long mergeAtBytes = EARLY_MERGE_BYTES;

    /** @param whole stands for all the hosts if too many are missing */
    public ReplyCollector(Function<List<byte[]>, byte[]> merge, String whole, Consumer<Reply> done) {
        this.merge = merge;
        this.whole = whole;
        this.done = done;
    }

    /** Where one more reply is to go. */
    public Consumer<Reply> expect() {
        int position = expected++;
        outstanding++;
        return reply -> {
            arrived.put(position, reply);
            heldBytes += reply.state().length;
            if (heldBytes > mergeAtBytes && outstanding > 1) {
                Reply merged = merged();
                arrived.clear();
                arrived.put(position, merged);
                heldBytes = merged.state().length;
                mergeAtBytes = Math.max(EARLY_MERGE_BYTES, 2 * heldBytes);
            }
            close();
        };
    }

    /** Called once when no more will be expected. */
    public void close() {
        if (--outstanding == 0) {
            done.accept(merged());
        }
    }

    private Reply merged() {
        return Reply.merge(new ArrayList<>(arrived.values()), merge, whole);
    }
}
