package dev.orrery.coordination.topics;

import dev.orrery.protocol.Platform;
import dev.orrery.protocol.fold.Fabric;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** One lane's batches as they reach this host: it hands them to the subscribers in order, and each at most once. */
final class Inflow {
    private final Platform platform;
    private final String publisher;
    private final List<Subscriber> subscribers;

    /** By their first messages, the batches that have overtaken another. */
    private final NavigableMap<Long, Batch> early = new TreeMap<>();

    private long earlyBytes;
    private long next;

    /** No message from this one on has been skipped. */
    private long wholeFrom;

    private boolean begun;

    Inflow(Platform platform, String publisher, long next, List<Subscriber> subscribers) {
        this.platform = platform;
        this.publisher = publisher;
        this.subscribers = subscribers;
        this.next = next;
        this.wholeFrom = next;
    }

    /** Returns whether the subscribers have the batch, or are sure to get it. */
    boolean take(Batch batch) {
        if (batch.first() < next) {
            // Either a batch again, through another representative, or one that was given up on.
            return batch.first() >= wholeFrom;
        }
        boolean fresh = !batch.messages().isEmpty() && early.putIfAbsent(batch.first(), batch) == null;
        earlyBytes += fresh ? batch.bytes() : 0;
        handOver(earlyBytes > 2L * Batch.WINDOW_BYTES ? Long.MAX_VALUE : batch.settled());
        long first = batch.first();
        if (fresh && first >= next) {
            // Its publisher may die before it says that the earlier ones are settled.
            platform.after(Fabric.ASK_MILLIS, () -> handOver(first));
        }
        return true;
    }

    private void handOver(long settled) {
        while (!early.isEmpty() && early.firstKey() <= Math.max(next, settled)) {
            Batch batch = early.pollFirstEntry().getValue();
            earlyBytes -= batch.bytes();
            long gap = batch.first() - next;
            boolean lost = gap > 0 && begun && !batch.filtered();
            wholeFrom = gap > 0 ? batch.first() : wholeFrom;
            next = batch.end();
            begun = true;
            for (Subscriber subscriber : List.copyOf(subscribers)) {
                if (lost) {
                    subscriber.lost(publisher, gap);
                }
                for (byte[] data : batch.messages()) {
                    subscriber.received(new Message(batch.topic(), publisher, data.clone()));
                }
            }
        }
    }
}
