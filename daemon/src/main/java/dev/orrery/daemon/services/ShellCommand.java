package dev.orrery.daemon.services;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.orrery.server.runtime.DaemonThreads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;

/**
 * A shell command from this host's own settings. Data is passed only on standard input, so it cannot inject shell
 * syntax. On a timeout or an interrupt, the command and all its descendants are killed.
 */
public record ShellCommand(String text, Map<String, String> variables) {
    private static final int MAX_STDERR_BYTES = 1024;

    /** Threads that write to and read from commands. */
    private static final ExecutorService PIPES = Executors.newCachedThreadPool(new DaemonThreads("command"));

    public ShellCommand with(String variable, String value) {
        Map<String, String> more = new HashMap<>(variables);
        more.put(variable, value);
        return new ShellCommand(text, more);
    }

    /** Runs it with this process's output and error streams. An exception says how it failed. */
    public void run(byte[] input, Duration timeout) throws IOException, InterruptedException {
        Process process =
                start(new ProcessBuilder().redirectOutput(Redirect.INHERIT).redirectError(Redirect.INHERIT), input);
        try {
            if (!process.waitFor(timeout.toMillis(), MILLISECONDS)) {
                throw overdue(timeout);
            }
            if (process.exitValue() != 0) {
                throw new IOException("exit status " + process.exitValue());
            }
        } finally {
            kill(process);
        }
    }

    /**
     * Runs it and returns its output. Longer output is cut to {@code maxBytes + 1}, so that the caller can detect it.
     */
    byte[] capture(byte[] input, Duration timeout, int maxBytes) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + timeout.toNanos();
        Process process = start(new ProcessBuilder(), input);
        try {
            Future<byte[]> stderr = PIPES.submit(() -> head(process.getErrorStream()));
            byte[] output = PIPES.submit(() -> process.getInputStream().readNBytes(maxBytes + 1))
                    .get(deadline - System.nanoTime(), NANOSECONDS);
            if (output.length > maxBytes) {
                return output;
            }
            if (!process.waitFor(deadline - System.nanoTime(), NANOSECONDS)) {
                throw overdue(timeout);
            }
            if (process.exitValue() != 0) {
                String said = new String(stderr.get(deadline - System.nanoTime(), NANOSECONDS), UTF_8).strip();
                throw new IOException("exit status " + process.exitValue() + (said.isEmpty() ? "" : ": " + said));
            }
            return output;
        } catch (TimeoutException e) {
            throw overdue(timeout);
        } catch (ExecutionException e) {
            throw new IOException("cannot read its output: " + e.getCause(), e);
        } finally {
            kill(process);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A command need not read its input.
    private Process start(ProcessBuilder builder, byte[] input) throws IOException {
        builder.command("/bin/sh", "-c", text).environment().putAll(variables);
        Process process = builder.start();
        PIPES.submit(() -> {
            try (OutputStream stream = process.getOutputStream()) {
                stream.write(input);
            }
            return input;
        });
        return process;
    }

    private static void kill(Process process) {
        if (process.isAlive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
        }
    }

    private static IOException overdue(Duration timeout) {
        return new IOException("stopped after " + timeout.toMillis() + " ms");
    }

    /** Returns the start of a stream and discards the rest, so that the command never blocks on a full pipe. */
    private static byte[] head(InputStream stream) throws IOException {
        try (stream) {
            byte[] head = stream.readNBytes(MAX_STDERR_BYTES);
            stream.transferTo(OutputStream.nullOutputStream());
            return head;
        }
    }
}
