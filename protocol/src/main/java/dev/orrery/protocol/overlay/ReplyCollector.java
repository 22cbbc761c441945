package dev.orrery.protocol.overlay;

import dev.orrery.base.HostMemory;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.MemoryMeter;
import dev.orrery.protocol.host.NodeContext;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Waits for replies of disjoint hosts, and merges them in the order in which they were expected. If they do not fit in
 * memory, the result is an error.
 */
public final class ReplyCollector {
    /** Replies are merged in order at the end, unless they come to this much first. */
    private static final long EARLY_MERGE_BYTES = 1 << 20;

    private static final String WORK = "the replies of other hosts";

    private final HostMemory memory;
    private final Reservation held;
    private final Function<List<byte[]>, byte[]> merge;
    private final String whole;
    private final Consumer<Reply> done;
    private final NavigableMap<Integer, Reply> arrived = new TreeMap<>();
    private int expected;
    private int outstanding = 1;
    private long heldBytes;
    private boolean failed;
    private long mergeAtBytes = EARLY_MERGE_BYTES;

    /** @param whole stands for all the hosts if too many are missing */
    public ReplyCollector(
            NodeContext context, Function<List<byte[]>, byte[]> merge, String whole, Consumer<Reply> done) {
        this.memory = context.config.hostMemory();
        this.held = memory.open();
        this.merge = states -> memory.run(WORK, () -> merge.apply(states));
        this.whole = whole;
        this.done = done;
    }

    /** Where one more reply is to go. */
    public Consumer<Reply> expect() {
        int position = expected++;
        outstanding++;
        return reply -> {
            keep(position, reply);
            if (heldBytes > mergeAtBytes && outstanding > 1) {
                Reply merged = merged();
                arrived.clear();
                heldBytes = 0;
                keep(position, merged);
                mergeAtBytes = Math.max(EARLY_MERGE_BYTES, 2 * heldBytes);
            }
            close();
        };
    }

    /** Called once when no more will be expected. */
    public void close() {
        if (--outstanding == 0) {
            Reply merged = merged();
            arrived.clear();
            held.close();
            done.accept(merged);
        }
    }

    private void keep(int position, Reply reply) {
        if (failed) {
            return;
        }
        heldBytes += reply.state().length;
        // Small replies are never refused, as elections and the detection of partitions depend on them.
        boolean fits = held.tryResize(Math.max(0, heldBytes - MemoryMeter.SMALL_BYTES));
        Reply kept = fits
                ? reply
                : Reply.failure(
                        String.valueOf(memory.refusal(WORK, held, heldBytes).getMessage()));
        failed = !kept.error().isEmpty();
        if (failed) {
            arrived.clear();
            heldBytes = 0;
            held.close();
        }
        arrived.put(position, kept);
    }

    private Reply merged() {
        return Reply.merge(new ArrayList<>(arrived.values()), merge, whole);
    }
}
