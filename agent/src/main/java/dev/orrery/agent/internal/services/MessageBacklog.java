package dev.orrery.agent.internal.services;

import dev.orrery.agent.MessageListener;
import dev.orrery.api.Message;
import dev.orrery.coordination.topics.Subscriber;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The messages that a listener has yet to take. When they are too many the oldest go, and it is told whose. */
public final class MessageBacklog implements Subscriber {
    private static final long MAX_BYTES = 16 << 20;
    private static final int MESSAGE_OVERHEAD_BYTES = 64;

    /** A message, or where there is none a gap of that many. */
    private record Item(String publisher, @Nullable Message message, long gap) {
        long bytes() {
            return MESSAGE_OVERHEAD_BYTES + (message == null ? 0L : message.data().length);
        }
    }

    private final CoordinationService service;
    private final MessageListener listener;
    private final Queue<Item> items = new ArrayDeque<>();

    /** By publisher, what was dropped from before the first item. */
    private final NavigableMap<String, Long> dropped = new TreeMap<>();

    private long bytes;
    private boolean draining;
    private boolean closed;

    public MessageBacklog(CoordinationService service, MessageListener listener) {
        this.service = service;
        this.listener = listener;
    }

    @Override
    public void received(Message message) {
        add(new Item(message.publisher(), message, 1));
    }

    @Override
    public void lost(String publisher, long messages) {
        add(new Item(publisher, null, messages));
    }

    public synchronized void close() {
        closed = true;
        items.clear();
        dropped.clear();
    }

    private synchronized void add(Item item) {
        if (closed) {
            return;
        }
        items.add(item);
        bytes += item.bytes();
        while (bytes > MAX_BYTES) {
            Item oldest = items.remove();
            bytes -= oldest.bytes();
            dropped.merge(oldest.publisher, oldest.gap, Long::sum);
        }
        if (!draining) {
            draining = true;
            service.execute(this::drain);
        }
    }

    private synchronized @Nullable Item take() {
        Map.Entry<String, Long> loss = dropped.pollFirstEntry();
        if (loss != null) {
            return new Item(loss.getKey(), null, loss.getValue());
        }
        Item item = items.poll();
        draining = item != null;
        bytes -= item == null ? 0 : item.bytes();
        return item;
    }

    private void drain() {
        for (Item item = take(); item != null; item = take()) {
            hand(item);
        }
    }

    private void hand(Item item) {
        Message message = item.message;
        service.guard(
                message == null ? () -> listener.lost(item.publisher, item.gap) : () -> listener.received(message));
    }
}
