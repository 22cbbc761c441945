package dev.orrery.protocol.transport;

import dev.orrery.base.Time;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Which numbered messages have been delivered, so that none is delivered twice however late a copy comes. A session's
 * replay window cannot tell, since each copy that the sender makes is a packet of its own. It also knows which
 * were dropped, since their remaining parts can never make them whole and must not be acknowledged.
 *
 * <p>Recent numbers are kept one by one. A sender numbers its messages in the order in which it first sends them, so
 * of the older ones only the highest is kept, and no message up to that number is accepted. That number is kept for as
 * long as there is a session with the sender, since its old packets cannot be decrypted without one.
 */
final class DeliveredMessages {
    private static final long RECENT_MILLIS = 30_000;
    private static final int MAX_RECENT = 100_000;
    private static final int MIN_SWEEP_SENDERS = 64;

    record Id(AgentId sender, long number) {}

    private record Ending(long atMillis, boolean delivered, boolean noRoom) {}

    private final Time time;
    private final Supplier<Set<AgentId>> connected;
    private final Map<Id, Ending> recent = new LinkedHashMap<>(2);
    private final Map<AgentId, Long> highestExpired = new HashMap<>(2);
    private int sweepAt = MIN_SWEEP_SENDERS;

    /** @param connected the senders that there are sessions with */
    DeliveredMessages(Time time, Supplier<Set<AgentId>> connected) {
        this.time = time;
        this.connected = connected;
    }

    boolean isDelivered(Id id) {
        expire();
        Ending ending = recent.get(id);
        return ending != null && ending.delivered;
    }

    /** Whether it was delivered or dropped, or is so old that it may have been. */
    boolean hasEnded(Id id) {
        expire();
        Long highest = highestExpired.get(id.sender);
        return recent.containsKey(id) || (highest != null && id.number <= highest);
    }

    void add(Id id) {
        recent.put(id, new Ending(time.now(), true, false));
    }

    boolean hadNoRoom(Id id) {
        Ending ending = recent.get(id);
        return ending != null && ending.noRoom;
    }

    void drop(Id id, boolean noRoom) {
        expire();
        recent.putIfAbsent(id, new Ending(time.now(), false, noRoom));
    }

    private void expire() {
        for (Iterator<Map.Entry<Id, Ending>> all = recent.entrySet().iterator(); all.hasNext(); ) {
            Map.Entry<Id, Ending> oldest = all.next();
            if (time.since(oldest.getValue().atMillis) < RECENT_MILLIS && recent.size() <= MAX_RECENT) {
                break;
            }
            highestExpired.merge(oldest.getKey().sender, oldest.getKey().number, Math::max);
            all.remove();
        }
        if (highestExpired.size() > sweepAt) {
            highestExpired.keySet().retainAll(connected.get());
            sweepAt = MIN_SWEEP_SENDERS + 2 * highestExpired.size();
        }
    }
}
