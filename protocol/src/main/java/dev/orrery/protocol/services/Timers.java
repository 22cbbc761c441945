package dev.orrery.protocol.services;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.Time;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;

/** Work that waits for the node's time. What is due at one moment runs in the order that it was added. */
final class Timers {
    private final Time time;
    private final Queue<Runnable> ready = new ArrayDeque<>(1);
    private final NavigableSet<Entry> waiting =
            new TreeSet<>(Comparator.comparingLong(Entry::atMillis).thenComparingLong(Entry::order));
    private long added;

    private record Entry(long atMillis, long order, Runnable task) {}

    Timers(Time time) {
        this.time = time;
    }

    void soon(Runnable task) {
        ready.add(task);
    }

    Platform.Timer at(long millis, Runnable task) {
        Entry entry = new Entry(millis, added++, task);
        waiting.add(entry);
        return () -> waiting.remove(entry);
    }

    /** Runs what is due, and whatever that makes due. */
    void run() {
        while (dueAt() <= time.now()) {
            (ready.isEmpty() ? requireNonNull(waiting.pollFirst()).task : ready.remove()).run();
        }
    }

    long dueAt() {
        if (!ready.isEmpty()) {
            return time.now();
        }
        return waiting.isEmpty() ? Time.NEVER : waiting.first().atMillis;
    }
}
