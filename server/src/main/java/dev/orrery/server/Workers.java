package dev.orrery.server;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.orrery.agent.internal.log.ThrottledLog;
import dev.orrery.server.runtime.DaemonThreads;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/** The thread pool for requests that wait for the cluster or the disk. */
final class Workers implements Executor {
    static final ThreadFactory THREADS = new DaemonThreads("http");
    static final int MAX_RUNNING = 128;
    static final int MAX_WAITING = 4096;
    private static final int IDLE_SECONDS = 60;

    private final ThrottledLog log = ThrottledLog.of(ApiServer.class);
    private final ThreadPoolExecutor pool;

    Workers(ThreadFactory factory) {
        // The queue accepts a task only if an idle thread takes it at once. So the pool reuses a thread if it can, then
        // starts one, and only at its limit rejects the task, which is when the task is really queued.
        BlockingQueue<Runnable> handOff = new LinkedTransferQueue<>() {
            @Override
            public boolean offer(Runnable task) {
                return tryTransfer(task);
            }
        };
        pool = new ThreadPoolExecutor(0, MAX_RUNNING, IDLE_SECONDS, SECONDS, handOff, factory, (task, full) -> {
            if (full.isShutdown() || handOff.size() >= MAX_WAITING) {
                throw new RejectedExecutionException();
            }
            handOff.add(task);
        });
    }

    @Override
    public void execute(Runnable task) {
        try {
            pool.execute(() -> runLogged(task));
        } catch (OutOfMemoryError noThread) {
            // The caller is the port's only I/O thread, which must not die of this.
            log.add("cannot start a thread for a request", noThread);
            throw new RejectedExecutionException(noThread);
        }
    }

    /** Gives running requests a second to finish. */
    void close() throws InterruptedException {
        pool.shutdown();
        if (!pool.awaitTermination(1, SECONDS)) {
            pool.shutdownNow();
        }
    }

    private void runLogged(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            log.add("a reply could not be sent", e);
        }
    }
}
