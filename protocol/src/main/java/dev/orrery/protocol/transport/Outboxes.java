package dev.orrery.protocol.transport;

import dev.orrery.base.MemoryBudget;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.protocol.transport.Transfer.Failure;
import java.util.ArrayDeque;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** An {@link Outbox} for each peer that has messages waiting, and the memory that those take. */
final class Outboxes {
    private static final int MAX_MESSAGES = 32_768;

    /** The memory of one array, which a sender may have queued for many peers. */
    private static final class Held {
        final MemoryBudget.Reservation memory;
        int messages;

        Held(MemoryBudget.Reservation memory) {
            this.memory = memory;
        }
    }

    final long giveUpMillis;

    private final Channels channels;
    private final Time time;
    private final MemoryBudget budget;
    private final Task task;
    private final Map<Address, Outbox> byAddress = new LinkedHashMap<>(2);
    private final IdentityHashMap<byte[], Held> held = new IdentityHashMap<>(1);

    /** Listeners wait here until no outbox is in the middle of a change, since they may send more. */
    private final Queue<Runnable> outcomes = new ArrayDeque<>(1);

    private long nextId;
    private long everQueued;
    private int messages;

    /** @param task the one that calls {@link #run} */
    Outboxes(Channels channels, Time time, MemoryBudget budget, Task task, long giveUpMillis) {
        this.giveUpMillis = giveUpMillis;
        this.channels = channels;
        this.time = time;
        this.budget = budget;
        this.task = task;
    }

    @Nullable
    Outbox get(Address address) {
        return byAddress.get(address);
    }

    int countMessages() {
        return messages;
    }

    /** Ids rise in the order that messages first go, whichever peer they go to. */
    long nextId() {
        return nextId++;
    }

    /**
     * The message is closed from the start if there is no room for it. As with memory, one peer's messages of one priority must leave
     * as many places free as they take, so that a backlog shuts out neither other peers nor more urgent messages.
     */
    OutgoingMessage add(Address to, byte[] bytes, Priority priority) {
        Outbox outbox = byAddress.computeIfAbsent(to, unused -> new Outbox(this, channels, time, to));
        OutgoingMessage message = new OutgoingMessage(outbox, everQueued++, bytes, priority, time.now());
        boolean hasPlace = outbox.countMessages(priority) < MAX_MESSAGES - messages;
        if (bytes.length <= Transport.MAX_MESSAGE_BYTES && hasPlace && hold(bytes, priority)) {
            messages++;
            outbox.add(message);
        } else {
            message.close();
            outcomes.add(() -> message.tellOutcome(Failure.NO_ROOM_HERE));
            wake();
        }
        return message;
    }

    void ended(OutgoingMessage message, @Nullable Failure failure) {
        messages--;
        byte[] bytes = message.close();
        Held memory = isCounted(bytes, message.priority) ? held.get(bytes) : null;
        if (memory != null && --memory.messages == 0) {
            memory.memory.close();
            held.remove(bytes);
        }
        outcomes.add(() -> message.tellOutcome(failure));
    }

    void wake() {
        task.wake();
    }

    void tellOutcomes() {
        while (!outcomes.isEmpty()) {
            outcomes.remove().run();
        }
    }

    /** Sends what is due, and returns when more will be. */
    long run() {
        long dueAt = Time.NEVER;
        for (Iterator<Outbox> all = byAddress.values().iterator(); all.hasNext(); ) {
            Outbox outbox = all.next();
            dueAt = Math.min(dueAt, outbox.run());
            if (outbox.isEmpty()) {
                all.remove();
            }
        }
        tellOutcomes();
        return dueAt;
    }

    private boolean hold(byte[] bytes, Priority priority) {
        if (!isCounted(bytes, priority)) {
            return true;
        }
        Held memory = held.get(bytes);
        if (memory == null) {
            memory = new Held(budget.open());
            if (!memory.memory.tryGrow(bytes.length)) {
                budget.countRefusal();
                return false;
            }
            held.put(bytes, memory);
        }
        memory.messages++;
        return true;
    }

    /** Liveness and consensus must go on when memory is short, and so must the short reply that says it is. */
    private static boolean isCounted(byte[] bytes, Priority priority) {
        return bytes.length > (priority == Priority.CONTROL ? Frames.PART_BYTES : Frames.PART_BYTES / 4);
    }
}
