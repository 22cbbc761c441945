package dev.orrery.server;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.orrery.agent.internal.log.ThrottledLog;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Threads for the requests that wait for the cluster or the disk. It reuses an idle thread before it starts another,
 * and queues only when all are busy, which is the reverse of what a bounded {@code ThreadPoolExecutor} does.
 */
final class Workers implements Executor {
    private static final int MAX_RUNNING = 128;
    private static final int MAX_WAITING = 4096;

    private final ExecutorService threads;
    private final ThrottledLog complaints = ThrottledLog.of(ApiServer.class);
    private final Queue<Runnable> waiting = new ArrayDeque<>();
    private int running;

    Workers() {
        this(Workers::thread);
    }

    Workers(ThreadFactory factory) {
        threads = Executors.newCachedThreadPool(factory);
    }

    static Thread thread(Runnable task) {
        Thread thread = new Thread(task, "orrery http");
        thread.setDaemon(true);
        return thread;
    }

    @Override
    public synchronized void execute(Runnable task) {
        if (running < MAX_RUNNING) {
            try {
                threads.execute(() -> work(task));
            } catch (OutOfMemoryError noThread) {
                // The caller is the port's one thread, which an error would end.
                complaints.add("cannot start a thread for a request", noThread);
                throw new RejectedExecutionException(noThread);
            }
            running++;
        } else if (waiting.size() < MAX_WAITING) {
            waiting.add(task);
        } else {
            throw new RejectedExecutionException();
        }
    }

    /** Gives the requests in hand a second to finish. */
    void close() throws InterruptedException {
        threads.shutdown();
        if (!threads.awaitTermination(1, SECONDS)) {
            threads.shutdownNow();
        }
    }

    private void work(Runnable first) {
        for (Runnable task = first; task != null; task = next()) {
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                complaints.add("a reply could not be sent", e);
            }
        }
    }

    private synchronized @Nullable Runnable next() {
        if (waiting.isEmpty()) {
            running--;
        }
        return waiting.poll();
    }
}
