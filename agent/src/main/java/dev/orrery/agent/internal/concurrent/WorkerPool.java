package dev.orrery.agent.internal.concurrent;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/**
 * Every thread of one agent, so that closing it leaves none.
 *
 * <p>A task may block, so none may wait for another. A plain cached pool would start a thread for nearly each of a
 * thousand quick tasks that arrive together. Here tasks share one queue, and a worker that takes a task first makes
 * sure that one more worker is starting for the rest, so a handful of threads run them all. If the system has no thread
 * to give, tasks wait in the queue for a worker that is done, or for {@link #retry}.
 */
public final class WorkerPool implements Executor {
    private static final long IDLE_SECONDS = 10;
    private static final long GRACE_NANOS = SECONDS.toNanos(1);

    private final String prefix;
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean workerStarting = new AtomicBoolean();
    private final ThreadPoolExecutor workers;
    private final Consumer<Runnable> starter;
    private volatile BiConsumer<String, Throwable> faults = (what, cause) -> {};
    private volatile boolean startFailed;

    public WorkerPool(String agentName) {
        this(agentName, Runnable::run);
    }

    /** @param starter runs the start of each thread, which a test may have fail */
    public WorkerPool(String agentName, Consumer<Runnable> starter) {
        this.starter = starter;
        prefix = "orrery " + agentName + " ";
        workers = new ThreadPoolExecutor(
                0, Integer.MAX_VALUE, IDLE_SECONDS, SECONDS, new SynchronousQueue<>(), task -> create("worker", task));
    }

    /** Sets the listener that is told when a task throws or a worker cannot be started. */
    public void reportTo(BiConsumer<String, Throwable> listener) {
        faults = listener;
    }

    /** Tries again to start a worker, if the last try failed. Returns whether tasks still lack one. */
    public boolean retry() {
        if (startFailed) {
            startFailed = false;
            ensureWorker();
        }
        return startFailed;
    }

    public void start(String job, Runnable task) {
        create(job, () -> runAndReport(task)).start();
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        ensureWorker();
    }

    /**
     * Lets running tasks finish, interrupts those that take too long, and waits for every other thread. A later task,
     * such as the news that a lease is lost, still runs, on a worker that ends with it.
     */
    public void close() {
        workers.setKeepAliveTime(1, NANOSECONDS);
        if (!joinAll()) {
            threads.stream().filter(WorkerPool::isOther).forEach(Thread::interrupt);
            joinAll();
        }
    }

    private void ensureWorker() {
        if (!tasks.isEmpty() && workerStarting.compareAndSet(false, true)) {
            try {
                workers.execute(this::work);
            } catch (RuntimeException | Error e) {
                workerStarting.set(false);
                startFailed = true;
                faults.accept("cannot start a thread, and will keep trying", e);
            }
        }
    }

    private void runAndReport(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            faults.accept("a background task failed", e);
        }
    }

    private void work() {
        workerStarting.set(false);
        for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
            ensureWorker();
            runAndReport(task);
            // A callback that leaves its thread interrupted must not fail the next task's file write.
            Thread.interrupted();
        }
    }

    private Thread create(String job, Runnable task) {
        threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
        Thread thread = new Thread(task, prefix + job) {
            @Override
            public synchronized void start() {
                threads.add(this);
                try {
                    starter.accept(super::start);
                } catch (RuntimeException | Error e) {
                    threads.remove(this);
                    throw e;
                }
            }
        };
        thread.setDaemon(true);
        return thread;
    }

    private boolean joinAll() {
        long deadline = System.nanoTime() + GRACE_NANOS;
        try {
            // A worker may start another meanwhile.
            for (Optional<Thread> other = anyAlive(); other.isPresent(); other = anyAlive()) {
                long left = deadline - System.nanoTime();
                if (left <= 0) {
                    return false;
                }
                NANOSECONDS.timedJoin(other.get(), left);
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private Optional<Thread> anyAlive() {
        return threads.stream()
                .filter(WorkerPool::isOther)
                .filter(Thread::isAlive)
                .findAny();
    }

    private static boolean isOther(Thread thread) {
        return !thread.equals(Thread.currentThread());
    }
}
