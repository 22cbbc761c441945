package dev.orrery.daemon;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CountDownLatch;

/** Turns SIGTERM and Ctrl-C into a request to stop, and delays the exit until the command has cleaned up. */
public final class StopSignal implements AutoCloseable {
    private static final long TIDY_SECONDS = 10;

    private final CountDownLatch requested = new CountDownLatch(1);
    private final CountDownLatch tidied = new CountDownLatch(1);
    private final Thread hook = new Thread(this::onSignal, "orrery stop");

    public StopSignal() {
        Runtime.getRuntime().addShutdownHook(hook);
    }

    public void request() {
        requested.countDown();
    }

    /** Waits up to that long for a request to stop, and returns whether one was made. */
    public boolean await(long millis) {
        try {
            return requested.await(millis, MILLISECONDS);
        } catch (InterruptedException e) {
            return true;
        }
    }

    @Override
    public void close() {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException hookIsRunning) {
            tidied.countDown();
        }
    }

    private void onSignal() {
        request();
        try {
            // A clean shutdown exits with 0, where the JVM would report 128 plus the signal's number.
            Runtime.getRuntime().halt(tidied.await(TIDY_SECONDS, SECONDS) ? 0 : 1);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
