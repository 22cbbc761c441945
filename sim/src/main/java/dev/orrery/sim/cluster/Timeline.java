package dev.orrery.sim.cluster;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Simulated time, and the events that wait on it. Those of one millisecond run in the order that they were added. */
final class Timeline {
    private final NavigableMap<Long, Deque<Runnable>> events = new TreeMap<>();
    private long nowMillis;

    long now() {
        return nowMillis;
    }

    void at(long millis, Runnable event) {
        events.computeIfAbsent(Math.max(millis, nowMillis), unused -> new ArrayDeque<>())
                .add(event);
    }

    /** Runs the events of the next millisecond that has any. If none is due by the limit, moves there and says false. */
    boolean step(long limitMillis) {
        Map.Entry<Long, Deque<Runnable>> next = events.firstEntry();
        if (next == null || next.getKey() > limitMillis) {
            nowMillis = Math.max(nowMillis, limitMillis);
            return false;
        }
        nowMillis = next.getKey();
        for (Runnable event = next.getValue().poll();
                event != null;
                event = next.getValue().poll()) {
            event.run();
        }
        events.remove(next.getKey());
        return true;
    }
}
