package dev.orrery.bench.cluster.rig;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** Background work that does not keep the JVM alive. */
public final class Background {
    private static final Executor POOL = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        return thread;
    });

    private Background() {}

    /** Joining the result throws what the task threw. */
    public static CompletableFuture<Void> start(Runnable task) {
        return CompletableFuture.runAsync(task, POOL);
    }

    /** For a task that nobody waits for: what it throws is printed. */
    public static void detach(Runnable task) {
        POOL.execute(task);
    }
}
