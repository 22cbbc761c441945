package dev.orrery.coordination.topics;

import dev.orrery.api.Message;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Scheduler;
import dev.orrery.protocol.services.Broadcast;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** One stream's batches as they reach this host: it hands them to the subscribers in order, and each at most once. */
final class IncomingStream {
    /** @param wanted whether its condition held on this host when it came */
    private record Arrival(Batch batch, boolean wanted) {}

    final Subscribers.StreamId id;
    private final Scheduler scheduler;

    private final List<Subscriber> subscribers;

    /** By their first messages, the batches that have overtaken another. */
    private final NavigableMap<Long, Arrival> early = new TreeMap<>();

    private final Reservation earlyBytes;
    private long next;

    /** No message from this one on has been skipped. */
    private long gaplessFrom;

    /** Messages before this one may be older than the subscription, so that to miss them is no loss. */
    private long lossesFrom = Long.MAX_VALUE;

    private boolean lastWanted;

    IncomingStream(
            Scheduler scheduler,
            Subscribers.StreamId id,
            long next,
            List<Subscriber> subscribers,
            MemoryBudget budget) {
        this.earlyBytes = budget.open();
        this.scheduler = scheduler;
        this.id = id;
        this.subscribers = subscribers;
        this.next = next;
        this.gaplessFrom = next;
    }

    long next() {
        return next;
    }

    /** From this message on, the subscribers are told of each that does not come. */
    void reportLossesFrom(long position) {
        lossesFrom = Math.min(lossesFrom, position);
    }

    /** Returns whether the subscribers have the batch, or are sure to get it. */
    boolean take(Batch batch, boolean wanted) {
        long first = batch.first();
        if (first < next) {
            // Either a second copy, which came by another relay, or a batch that was already reported lost.
            return first >= gaplessFrom;
        }
        Arrival arrival = new Arrival(batch, wanted);
        Arrival held = batch.messages().isEmpty() ? arrival : early.putIfAbsent(first, arrival);
        long bytes = earlyBytes.bytes() + (held == null ? batch.heapBytes() : 0);
        // With no room to wait for the batches before this one, they count as lost.
        boolean fits = earlyBytes.tryResize(bytes) || first == next;
        earlyBytes.resize(bytes);
        handOver(fits ? batch.settled() : Long.MAX_VALUE);
        skipTo(batch.settled(), wanted);
        if (held == null && first >= next) {
            // Its publisher may die before it says that the earlier ones are settled.
            scheduler.after(Broadcast.TIMEOUT_MILLIS, () -> handOver(first));
        }
        return held == null ? wanted : held.wanted;
    }

    private void handOver(long settled) {
        while (!early.isEmpty() && early.firstKey() <= Math.max(next, settled)) {
            Arrival arrival = early.pollFirstEntry().getValue();
            Batch batch = arrival.batch;
            earlyBytes.shrink(batch.heapBytes());
            skipTo(batch.first(), arrival.wanted);
            next = Math.max(next, batch.end());
            reportLossesFrom(next);
            lastWanted = arrival.wanted;
            if (!arrival.wanted) {
                gaplessFrom = next;
                continue;
            }
            for (Subscriber subscriber : List.copyOf(subscribers)) {
                for (byte[] data : batch.messages()) {
                    subscriber.received(new Message(batch.topic(), id.publisher(), data.clone()));
                }
            }
        }
    }

    /** A gap is a loss if the stream's condition held on this host at either end of it. */
    private void skipTo(long position, boolean wanted) {
        if (position <= next) {
            return;
        }
        long lost = position - Math.max(next, lossesFrom);
        next = position;
        gaplessFrom = position;
        if (lost > 0 && (wanted || lastWanted)) {
            List.copyOf(subscribers).forEach(subscriber -> subscriber.lost(id.publisher(), lost));
        }
    }
}
