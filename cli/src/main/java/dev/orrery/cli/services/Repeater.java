package dev.orrery.cli.services;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.orrery.agent.Agent;
import dev.orrery.api.OrreryException;
import dev.orrery.cli.output.SafeText;
import java.io.IOException;
import java.time.Duration;
import org.slf4j.LoggerFactory;

/** Runs a task again and again on a thread of its own. A fault is logged when it begins and when it ends. */
final class Repeater {
    private static final long STOP_MILLIS = 1000;

    interface Task {
        void run() throws IOException, InterruptedException;
    }

    private final String what;
    private final Thread thread;
    private volatile boolean stopped;
    private String fault = "";

    /** Starts it. Runs begin {@code every} apart, or if one takes longer, one after the other. */
    Repeater(String what, Duration every, Task task) {
        this.what = what;
        thread = new Thread(() -> repeat(every, task), "orrery " + what);
        thread.setDaemon(true);
        thread.start();
    }

    static void warn(String message) {
        LoggerFactory.getLogger(Agent.class).warn("{}", SafeText.line(message));
    }

    /** A task that is stuck in the kernel, as on a dead file server, is left behind. */
    void stop() {
        stopped = true;
        thread.interrupt();
        try {
            thread.join(STOP_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void repeat(Duration every, Task task) {
        try {

            while (!stopped) {
                long began = System.nanoTime();
                report(attempt(task));
                NANOSECONDS.sleep(every.toNanos() - (System.nanoTime() - began));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static String attempt(Task task) throws InterruptedException {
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
        if (stopped || latest.equals(fault)) {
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
