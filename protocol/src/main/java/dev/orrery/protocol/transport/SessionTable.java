package dev.orrery.protocol.transport;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sessions by the small number, the slot, that packets name them by. */
final class SessionTable {
    /** Slots below this take at most two bytes. */
    static final int MAX_SLOT = (1 << 14) - 1;

    private static final int MAX_UNCONFIRMED = 4096;
    static final long UNCONFIRMED_MILLIS = 10_000;

    private final List<@Nullable Session> slots = new ArrayList<>(4);
    private final BitSet taken = new BitSet();
    private final Deque<Session> unconfirmed = new ArrayDeque<>(2);

    int reserve() {
        int slot = taken.nextClearBit(0);
        taken.set(slot);
        if (slot == slots.size()) {
            slots.add(null);
        }
        return slot;
    }

    void release(int slot) {
        taken.clear(slot);
        slots.set(slot, null);
    }

    @Nullable
    Session at(int slot) {
        return slot < slots.size() ? slots.get(slot) : null;
    }

    Stream<Peer> peers() {
        return slots.stream().filter(Objects::nonNull).map(session -> session.peer);
    }

    /** Fills a reserved slot. An unconfirmed session is dropped unless it is confirmed soon. */
    void put(Session session) {
        slots.set(session.localSlot, session);
        if (!session.confirmed) {
            unconfirmed.add(session);
        }
        for (Session oldest = unconfirmed.peek(); oldest != null; oldest = unconfirmed.peek()) {
            if (!oldest.confirmed) {
                boolean young = session.createdAt - oldest.createdAt < UNCONFIRMED_MILLIS;
                if (young && unconfirmed.size() <= MAX_UNCONFIRMED) {
                    return;
                }
                release(oldest.localSlot);
            }
            unconfirmed.remove();
        }
    }
}
