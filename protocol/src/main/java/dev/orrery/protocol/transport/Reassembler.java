package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** Puts the parts of messages together, and lets no message through twice. */
final class Reassembler {
    /** A message is dropped when no part has come for this long. It may have to wait for others of a higher priority. */
    private static final long ASSEMBLY_MILLIS = 15_000;

    /** The outcome of one part. */
    sealed interface Outcome {}

    record Whole(byte[] message) implements Outcome {}

    /** Its packet must not be acknowledged, and its sender is to stop. */
    record Refused(long id, boolean noRoom) implements Outcome {}

    /** It was stored, or is a copy. */
    record Taken() implements Outcome {}

    private static final Taken TAKEN = new Taken();

    private final Time time;
    private final MemoryBudget budget;
    private final Task task;
    private final DeliveredMessages delivered;
    /** The one that has waited longest for a part is first. */
    private final Map<DeliveredMessages.Id, IncomingMessage> incoming = new LinkedHashMap<>(2, 0.75f, true);

    /** @param task the one that calls {@link #expire} */
    Reassembler(Time time, MemoryBudget budget, Task task, DeliveredMessages delivered) {
        this.time = time;
        this.budget = budget;
        this.task = task;
        this.delivered = delivered;
    }

    int countMessages() {
        return incoming.size();
    }

    /** When a part last came from there of a message that is not yet whole. */
    long lastPartAt(Address from) {
        long latest = Time.LONG_AGO;
        for (IncomingMessage message : incoming.values()) {
            latest = message.from.equals(from) ? Math.max(latest, message.heardAt) : latest;
        }
        return latest;
    }

    /** Where those of the messages that are not yet whole come from whose first byte passes the test, or has not come. */
    Stream<Address> senders(IntPredicate firstByte) {
        return incoming.values().stream()
                .filter(message -> message.mayBeginWith(firstByte))
                .map(message -> message.from)
                .distinct();
    }

    /** Whether this is the first copy of a numbered datagram. */
    boolean isFirst(Peer from, long number) {
        DeliveredMessages.Id id = new DeliveredMessages.Id(AgentId.of(from), number);
        boolean first = !delivered.hasEnded(id);
        if (first) {
            delivered.add(id);
        }
        return first;
    }

    Outcome receivePart(Peer from, ByteReader in) {
        DeliveredMessages.Id id = new DeliveredMessages.Id(AgentId.of(from), in.varint());
        int size = in.upTo(Transport.MAX_MESSAGE_BYTES);
        int index = in.upTo(Frames.countParts(size) - 1);
        byte[] part = in.raw(Math.min(Frames.PART_BYTES, size - index * Frames.PART_BYTES));
        if (delivered.isDelivered(id)) {
            return TAKEN;
        }
        IncomingMessage message = incoming.get(id);
        if (message == null) {
            if (delivered.hasEnded(id)) {
                return new Refused(id.number(), delivered.hadNoRoom(id));
            }
            if (part.length == size) {
                delivered.add(id);
                return new Whole(part);
            }
            MemoryBudget.Reservation memory = budget.open();
            if (!memory.tryGrow(size)) {
                budget.countRefusal();
                delivered.drop(id, true);
                return new Refused(id.number(), true);
            }
            message = new IncomingMessage(from.address(), size, memory);
            incoming.put(id, message);
            task.wakeAt(time.now() + ASSEMBLY_MILLIS);
        } else if (message.size != size) {
            throw new MalformedException("the parts of a message disagree on its size");
        }
        message.heardAt = time.now();
        byte[] whole = message.add(index, part);
        if (whole == null) {
            return TAKEN;
        }
        incoming.remove(id);
        message.memory.close();
        delivered.add(id);
        return new Whole(whole);
    }

    void cancel(Peer from, long number) {
        drop(new DeliveredMessages.Id(AgentId.of(from), number));
    }

    /** Drops the messages whose senders have gone, and returns when to look again. */
    long expire() {
        while (!incoming.isEmpty()) {
            Map.Entry<DeliveredMessages.Id, IncomingMessage> oldest =
                    incoming.entrySet().iterator().next();
            long endsAt = oldest.getValue().heardAt + ASSEMBLY_MILLIS;
            if (time.now() < endsAt) {
                return endsAt;
            }
            drop(oldest.getKey());
        }
        return Time.NEVER;
    }

    private void drop(DeliveredMessages.Id id) {
        delivered.drop(id, false);
        IncomingMessage message = incoming.remove(id);
        if (message != null) {
            message.memory.close();
        }
    }
}
