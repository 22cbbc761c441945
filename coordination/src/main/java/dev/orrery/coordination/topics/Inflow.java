package dev.orrery.coordination.topics;

import dev.orrery.api.Message;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.services.Platform;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** One lane's batches as they reach this host: it hands them to the subscribers in order, and each at most once. */
final class Inflow {
    /** @param wanted whether its condition held on this host when it came */
    private record Arrival(Batch batch, boolean wanted) {}

    private final Platform platform;
    private final String publisher;
    private final List<Subscriber> subscribers;

    /** By their first messages, the batches that have overtaken another. */
    private final NavigableMap<Long, Arrival> early = new TreeMap<>();

    private long earlyBytes;
    private long next;

    /** No message from this one on has been skipped. */
    private long wholeFrom;

    /** Messages before this one may be older than the subscription, so that to miss them is no loss. */
    private long owedFrom = Long.MAX_VALUE;

    private boolean lastWanted;

    Inflow(Platform platform, String publisher, long next, List<Subscriber> subscribers) {
        this.platform = platform;
        this.publisher = publisher;
        this.subscribers = subscribers;
        this.next = next;
        this.wholeFrom = next;
    }

    long next() {
        return next;
    }

    /** From this message on, the subscribers are told of each that does not come. */
    void oweFrom(long position) {
        owedFrom = Math.min(owedFrom, position);
    }

    /** Returns whether the subscribers have the batch, or are sure to get it. */
    boolean take(Batch batch, boolean wanted) {
        long first = batch.first();
        if (first < next) {
            // Either a batch again, through another representative, or one that was given up on.
            return first >= wholeFrom;
        }
        Arrival arrival = new Arrival(batch, wanted);
        Arrival held = batch.messages().isEmpty() ? arrival : early.putIfAbsent(first, arrival);
        earlyBytes += held == null ? batch.bytes() : 0;
        handOver(earlyBytes > 2L * Batch.WINDOW_BYTES ? Long.MAX_VALUE : batch.settled());
        skipTo(batch.settled(), wanted);
        if (held == null && first >= next) {
            // Its publisher may die before it says that the earlier ones are settled.
            platform.after(Overlay.ASK_MILLIS, () -> handOver(first));
        }
        return held == null ? wanted : held.wanted;
    }

    private void handOver(long settled) {
        while (!early.isEmpty() && early.firstKey() <= Math.max(next, settled)) {
            Arrival arrival = early.pollFirstEntry().getValue();
            Batch batch = arrival.batch;
            earlyBytes -= batch.bytes();
            skipTo(batch.first(), arrival.wanted);
            next = Math.max(next, batch.end());
            oweFrom(next);
            lastWanted = arrival.wanted;
            if (!arrival.wanted) {
                wholeFrom = next;
                continue;
            }
            for (Subscriber subscriber : List.copyOf(subscribers)) {
                for (byte[] data : batch.messages()) {
                    subscriber.received(new Message(batch.topic(), publisher, data.clone()));
                }
            }
        }
    }

    /** A gap is a loss if the lane's condition held on this host at either end of it. */
    private void skipTo(long position, boolean wanted) {
        if (position <= next) {
            return;
        }
        long lost = position - Math.max(next, owedFrom);
        next = position;
        wholeFrom = position;
        if (lost > 0 && (wanted || lastWanted)) {
            List.copyOf(subscribers).forEach(subscriber -> subscriber.lost(publisher, lost));
        }
    }
}
