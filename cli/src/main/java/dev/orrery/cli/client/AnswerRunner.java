package dev.orrery.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.cli.output.Terminal;
import dev.orrery.daemon.services.ShellCommand;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Runs a command for each answer, one run at a time. If several answers arrive during a run, the next run gets only the
 * latest.
 */
final class AnswerRunner implements AutoCloseable {
    private static final Duration UNLIMITED = Duration.ofDays(36_500);

    private final ShellCommand command;
    private final Terminal terminal;
    private final AtomicReference<@Nullable String> latest = new AtomicReference<>();
    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private final Thread onSignal = new Thread(this::kill);

    AnswerRunner(ShellCommand command, Terminal terminal) {
        this.command = command;
        this.terminal = terminal;
        Runtime.getRuntime().addShutdownHook(onSignal);
    }

    void offer(String input) {
        if (latest.getAndSet(input) == null && !thread.isShutdown()) {
            thread.execute(this::runLatest);
        }
    }

    /** Waits until the last answer has had its run. */
    @Override
    public void close() {
        thread.shutdown();
        try {
            thread.awaitTermination(UNLIMITED.toDays(), TimeUnit.DAYS);
            Runtime.getRuntime().removeShutdownHook(onSignal);
        } catch (InterruptedException | IllegalStateException stopping) {
            kill();
        }
    }

    private void runLatest() {
        try {
            command.run(requireNonNull(latest.getAndSet(null)).getBytes(UTF_8), UNLIMITED);
        } catch (IOException e) {
            terminal.say("warning: the command failed: " + e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void kill() {
        thread.shutdownNow();
        try {
            thread.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
