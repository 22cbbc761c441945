package dev.orrery.daemon.services;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.orrery.agent.Agent;
import dev.orrery.api.OrreryException;
import dev.orrery.daemon.text.SafeText;
import dev.orrery.server.runtime.DaemonThreads;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import org.slf4j.LoggerFactory;

/** Runs a task periodically on its own thread. A failure is logged once when it starts and once when it ends. */
final class PeriodicTask {
    private static final long STOP_MILLIS = 1000;

    interface Task {
        void run() throws IOException, InterruptedException;
    }

    private final String what;
    private final Duration every;
    private final Task task;
    private final ScheduledExecutorService executor;
    private String fault = "";

    /** Starts the first run at once. Runs begin {@code every} apart, or back to back if one takes longer than that. */
    PeriodicTask(String what, Duration every, Task task) {
        this.what = what;
        this.every = every;
        this.task = task;
        // The policy drops the next run, without an exception, once the executor has been shut down.
        executor = new ScheduledThreadPoolExecutor(1, new DaemonThreads(what), new ThreadPoolExecutor.DiscardPolicy());
        executor.execute(this::run);
    }

    static void warn(String message) {
        LoggerFactory.getLogger(Agent.class).warn("{}", SafeText.line(message));
    }

    /**
     * Interrupts the task and waits briefly. One that is stuck in the kernel, as on a dead file server, is abandoned.
     */
    void stop() {
        executor.shutdownNow();
        try {
            executor.awaitTermination(STOP_MILLIS, MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Each run schedules the next. At a fixed rate, a slow run would be followed by a burst of the runs that it delayed. */
    @SuppressWarnings("FutureReturnValueIgnored")
    private void run() {
        try {
            long began = System.nanoTime();
            report(attempt());
            executor.schedule(this::run, every.toNanos() - (System.nanoTime() - began), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private String attempt() throws InterruptedException {
        try {
            task.run();
            return "";
        } catch (IOException | OrreryException e) {
            return String.valueOf(e.getMessage());
        } catch (RuntimeException | Error e) {
            return e.toString();
        }
    }

    private void report(String latest) {
        if (executor.isShutdown() || latest.equals(fault)) {
            return;
        }
        fault = latest;
        if (latest.isEmpty()) {
            LoggerFactory.getLogger(Agent.class).info("{} works again", what);
        } else {
            warn(what + " failed: " + latest);
        }
    }
}
