package dev.orrery.coordination.locks.voter;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Lets each take happen at most once, however late a copy of it comes, with no clock and in bounded space.
 *
 * <p>It keeps the ids of the latest takes, and a horizon: the position in the log of the newest that it has forgotten. A
 * take names a position that its sender had seen before first sending it, so it can only have happened after that. If
 * that is before the horizon it may have been forgotten, and is refused.
 */
final class RecentTakes {
    private final int capacity;
    private final Map<Long, Long> positions = new LinkedHashMap<>();
    private long horizon;

    RecentTakes(int capacity, long horizon) {
        this.capacity = capacity;
        this.horizon = horizon;
    }

    boolean mayHaveHappened(long id, long seen) {
        return seen < horizon || positions.containsKey(id);
    }

    void add(long id, long position) {
        positions.putIfAbsent(id, position);
        if (positions.size() > capacity) {
            Map.Entry<Long, Long> oldest = positions.entrySet().iterator().next();
            horizon = oldest.getValue();
            positions.remove(oldest.getKey());
        }
    }

    void write(ByteWriter out) {
        out.varint(horizon)
                .list(
                        List.copyOf(positions.entrySet()),
                        (take, to) -> to.fixed64(take.getKey()).varint(take.getValue() - horizon));
    }

    void read(ByteReader in) {
        horizon = in.varint();
        positions.clear();
        in.list(from -> Map.entry(from.fixed64(), horizon + from.varint()))
                .forEach(take -> positions.put(take.getKey(), take.getValue()));
    }
}
