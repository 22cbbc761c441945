package dev.orrery.protocol.queries;

import dev.orrery.api.Value;
import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.sql.HeapSize;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What this host's writes replaced, so that it can be read as it was before a Lamport time. Writes do not move that
 * clock, and of those with one stamp only the first to each attribute is kept, so a busy writer adds nothing. Nothing at
 * all is kept unless a snapshot has asked lately.
 */
final class AttributeHistory {
    /** Longer than any snapshot takes. */
    static final long KEEP_MILLIS = 60_000;

    private static final int ENTRY_OVERHEAD_BYTES = 200;

    /** The values from before the writes of one stamp. */
    private record Overwritten(long stamp, Map<String, Value> replaced) {}

    private final NodeContext context;
    private final Deque<Overwritten> history = new ArrayDeque<>(1);
    private final Reservation held;
    private long bytes;
    private long keepUntil = Time.LONG_AGO;
    private long lastStamp = -1;
    private long lostStamp = -1;

    AttributeHistory(NodeContext context) {
        this.context = context;
        this.held = context.config.hostMemory().caches().open();
    }

    /** The stamp of the latest write. */
    long lastStamp() {
        return lastStamp;
    }

    /** Has what writes replace kept from now on, for {@link #KEEP_MILLIS}. */
    void keep() {
        keepUntil = context.now() + KEEP_MILLIS;
    }

    void replaced(String column, Value before) {
        lastStamp = context.clock.stamp();
        if (context.now() >= keepUntil || lastStamp == lostStamp) {
            lostStamp = lastStamp;
            history.clear();
            bytes = 0;
            held.close();
            return;
        }
        if (history.isEmpty() || history.getLast().stamp != lastStamp) {
            history.add(new Overwritten(lastStamp, new HashMap<>(2)));
        }
        if (history.getLast().replaced.putIfAbsent(column, before) == null) {
            bytes += bytes(column, before);
        }
        while (!held.tryResize(bytes)) {
            Overwritten oldest = history.remove();
            lostStamp = oldest.stamp;
            oldest.replaced.forEach((name, value) -> bytes -= bytes(name, value));
        }
    }

    /** The attributes that were written at the stamp or later, as they were before; null if that is no longer known. */
    @Nullable
    Map<String, Value> before(long stamp) {
        if (stamp <= lostStamp) {
            return null;
        }
        Map<String, Value> values = new HashMap<>();
        for (Iterator<Overwritten> newest = history.descendingIterator(); newest.hasNext(); ) {
            Overwritten entry = newest.next();
            if (entry.stamp < stamp) {
                break;
            }
            values.putAll(entry.replaced);
        }
        return values;
    }

    private static long bytes(String column, Value value) {
        return (long) ENTRY_OVERHEAD_BYTES + column.length() + HeapSize.of(value);
    }
}
