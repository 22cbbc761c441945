package dev.orrery.coordination.locks.wire;

import static java.util.Objects.requireNonNull;

import dev.orrery.protocol.support.Time;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;

/** Work that waits for the node's time. What is due at one moment runs in the order that it was added. */
public final class Timers {
    private final Time time = new Time();
    private final Queue<Runnable> ready = new ArrayDeque<>();
    private final NavigableSet<Timer> waiting = new TreeSet<>(
            Comparator.<Timer>comparingLong(timer -> timer.atMillis).thenComparingLong(timer -> timer.order));
    private long added;

    /** A task that has yet to run. */
    public final class Timer {
        private final long atMillis;
        private final long order = added++;
        private final Runnable task;

        private Timer(long atMillis, Runnable task) {
            this.atMillis = atMillis;
            this.task = task;
        }

        public void cancel() {
            waiting.remove(this);
        }
    }

    /** The time of the latest poll, which only a task can take for the present. */
    public long now() {
        return time.now();
    }

    public Time time() {
        return time;
    }

    public void soon(Runnable task) {
        ready.add(task);
    }

    public Timer at(long millis, Runnable task) {
        Timer timer = new Timer(millis, task);
        waiting.add(timer);
        return timer;
    }

    /** A timer that is not set, to hold the place of one. */
    public Timer none() {
        return new Timer(Time.NEVER, () -> {});
    }

    /** Runs what is due, and returns when more will be. */
    public long poll(long nowMillis) {
        time.advanceTo(nowMillis);
        while (true) {
            if (!ready.isEmpty()) {
                ready.remove().run();
            } else if (waiting.isEmpty()) {
                return Time.NEVER;
            } else if (waiting.first().atMillis > now()) {
                return waiting.first().atMillis;
            } else {
                requireNonNull(waiting.pollFirst()).task.run();
            }
        }
    }
}
