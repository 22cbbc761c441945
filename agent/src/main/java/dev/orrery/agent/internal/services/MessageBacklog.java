package dev.orrery.agent.internal.services;

import dev.orrery.agent.internal.concurrent.ConflatingQueue;
import dev.orrery.api.Message;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.coordination.topics.Subscriber;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Queue;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Queues a topic's messages for a user's listener. If the memory budget has no room for more, the oldest are dropped, and it
 * is told how many of each publisher's it lost.
 */
public final class MessageBacklog implements Subscriber {

    private static final int MESSAGE_OVERHEAD_BYTES = 128;

    /** @param messages how many of the publisher's messages are lost if this call to the listener is dropped */
    private record Item(String publisher, long messages, long bytes, Runnable call) {}

    private final CoordinationService service;
    private final BiConsumer<String, Long> onLost;
    private final Consumer<Message> onMessage;
    private final ConflatingQueue<Boolean> wakeUps;
    private final Queue<Item> items = new ArrayDeque<>();

    /** By publisher, how many messages were dropped from the head of the queue. */
    private final NavigableMap<String, Long> dropped = new TreeMap<>();

    private final Reservation held;
    private long bytes;
    /** Of those, the message that the listener has now. It counts too, since a listener may block for long. */
    private long deliveringBytes;

    private boolean closed;

    public MessageBacklog(CoordinationService service, Consumer<Message> onMessage, BiConsumer<String, Long> onLost) {
        this.service = service;
        this.held = service.memory.caches().open();
        this.onMessage = onMessage;
        this.onLost = onLost;
        this.wakeUps = new ConflatingQueue<>(service::execute, unused -> drain());
    }

    @Override
    public void received(Message message) {
        long size = (long) MESSAGE_OVERHEAD_BYTES + message.data().length;
        add(new Item(message.publisher(), 1, size, () -> onMessage.accept(message)));
    }

    @Override
    public void lost(String publisher, long messages) {
        add(new Item(publisher, messages, MESSAGE_OVERHEAD_BYTES, () -> onLost.accept(publisher, messages)));
    }

    /** Makes a last call, after the messages that are queued. */
    public void end(Runnable lastCall) {
        add(new Item("", 0, 0, lastCall));
    }

    public synchronized void close() {
        closed = true;
        items.clear();
        dropped.clear();
        held.close();
    }

    private void add(Item item) {
        synchronized (this) {
            if (closed) {
                return;
            }
            items.add(item);
            bytes += item.bytes;
            // The newest is always kept, as it may be the last call.
            while (!held.tryResize(bytes) && items.size() > 1) {
                Item oldest = items.remove();
                bytes -= oldest.bytes;
                dropped.merge(oldest.publisher, oldest.messages, Long::sum);
            }
            held.resize(bytes);
        }
        wakeUps.offer(true);
    }

    private synchronized @Nullable Runnable nextCall() {
        bytes -= deliveringBytes;
        deliveringBytes = 0;
        held.resize(closed ? 0 : bytes);
        Map.Entry<String, Long> loss = dropped.pollFirstEntry();
        if (loss != null) {
            return () -> onLost.accept(loss.getKey(), loss.getValue());
        }
        Item item = items.poll();
        if (item == null) {
            return null;
        }
        deliveringBytes = item.bytes;
        return item.call;
    }

    private void drain() {
        for (Runnable call = nextCall(); call != null; call = nextCall()) {
            service.guard(call);
        }
    }
}
