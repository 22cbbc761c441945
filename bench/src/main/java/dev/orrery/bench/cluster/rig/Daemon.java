package dev.orrery.bench.cluster.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The process of one host. */
public final class Daemon {
    private static final Duration START_LIMIT = Duration.ofMinutes(2);

    private final ProcessBuilder builder;
    private final Path log;
    private volatile Process process;

    /** Starts it, with its output appended to the log. */
    public Daemon(int host, Path log, List<String> command) {
        List<String> marked = new ArrayList<>(List.of("setpriv", "--clear-groups", "--regid=" + Loopback.group(host)));
        marked.addAll(command);
        this.log = log;
        this.builder = new ProcessBuilder(marked)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        this.process = spawn(builder);
    }

    /** Waits for the condition, and throws with the log if the process ends first or takes too long. */
    public void awaitReady(BooleanSupplier isReady) {
        if (!Clock.await(START_LIMIT, 25, () -> !isAlive() || isReady.getAsBoolean()) || !isAlive()) {
            throw new IllegalStateException("an agent did not start; " + log + " says:\n" + String.join("\n", log()));
        }
    }

    /** Starts it again, once it has ended. */
    public void restart() {
        process.onExit().join();
        process = spawn(builder);
    }

    public void kill() {
        process.destroyForcibly();
    }

    public void terminate() {
        process.destroy();
    }

    public void pause() {
        SystemTools.run("kill", "-STOP", Long.toString(pid()));
    }

    public void resume() {
        SystemTools.run("kill", "-CONT", Long.toString(pid()));
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public long pid() {
        return process.pid();
    }

    public double residentKibibytes() {
        return Double.parseDouble(SystemTools.run("ps", "-o", "rss=", "-p", Long.toString(pid())));
    }

    public List<String> log() {
        try {
            return Files.readAllLines(log);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Process spawn(ProcessBuilder builder) {
        try {
            return builder.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
