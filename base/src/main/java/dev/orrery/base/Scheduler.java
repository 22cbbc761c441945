package dev.orrery.base;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import java.util.function.LongSupplier;

/**
 * Decides what a node does, and when. It reads no clock and has no thread: whatever drives the node moves the time and
 * calls {@link #runTurn}. Recurring work is a {@link Task}, and one-off work a {@link Timer}.
 */
public final class Scheduler {
    private static final Comparator<Entry> SOONEST =
            Comparator.comparingLong(Entry::atMillis).thenComparingLong(Entry::order);

    private record Entry(long atMillis, long order, Runnable action) {}

    private final Time time = new Time();
    private final Queue<Runnable> ready = new ArrayDeque<>(1);
    private final NavigableSet<Entry> waiting = new TreeSet<>(SOONEST);
    private final List<LongConsumer> stallListeners = new ArrayList<>(1);

    /** Sorted by step, and within a step in the order that they were added. */
    private Task[] tasks = {};

    private final Task timers = task(TurnStep.TIMERS, this::runTimers);
    private long timersAdded;
    private long turnDueAt = Time.NEVER;

    public Time time() {
        return time;
    }

    /** The time of the current turn or packet. It is stale between them, so outside callers start work with {@link #soon}. */
    public long now() {
        return time.now();
    }

    /**
     * Adds a task, which first runs in the next turn.
     *
     * @param work returns when it must run again unless it is woken sooner, or {@link Time#NEVER}
     */
    public Task task(TurnStep step, LongSupplier work) {
        Task task = new Task(step, work);
        Task[] more = Arrays.copyOf(tasks, tasks.length + 1);
        more[tasks.length] = task;
        Arrays.sort(more, Comparator.comparing(each -> each.step));
        tasks = more;
        return task;
    }

    /** Runs the action in this turn, if it is running timers, or else in the next. */
    public void soon(Runnable action) {
        ready.add(action);
        timers.wake();
    }

    public Timer after(long millis, Runnable action) {
        return at(now() + millis, action);
    }

    /** Actions that are due at one moment run in the order that they were added. */
    public Timer at(long millis, Runnable action) {
        Entry entry = new Entry(millis, timersAdded++, action);
        waiting.add(entry);
        timers.wakeAt(millis);
        return () -> waiting.remove(entry);
    }

    /** Tells the listener by how many milliseconds a turn is late, as after a pause, before anything else sees the new time. */
    public void onStall(LongConsumer listener) {
        stallListeners.add(listener);
    }

    public void advanceTo(long millis) {
        time.advanceTo(millis);
        long lateMillis = time.since(turnDueAt);
        if (lateMillis > 0) {
            turnDueAt = now();
            stallListeners.forEach(listener -> listener.accept(lateMillis));
        }
    }

    /** Runs each task that is due, once. Returns when the next turn is due, which may be now. */
    public long runTurn() {
        long now = now();
        for (Task task : tasks) {
            if (task.dueAt <= now) {
                task.run();
            }
        }
        long dueAt = Time.NEVER;
        for (Task task : tasks) {
            dueAt = Math.min(dueAt, task.dueAt);
        }
        turnDueAt = Math.max(dueAt, now);
        return turnDueAt;
    }

    /** Runs what is due, and whatever that makes due. */
    private long runTimers() {
        while (!ready.isEmpty() || (!waiting.isEmpty() && waiting.first().atMillis <= now())) {
            (ready.isEmpty() ? requireNonNull(waiting.pollFirst()).action : ready.remove()).run();
        }
        timers.dueAt = Time.NEVER;
        return waiting.isEmpty() ? Time.NEVER : waiting.first().atMillis;
    }
}
