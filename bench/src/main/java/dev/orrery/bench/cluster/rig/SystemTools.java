package dev.orrery.bench.cluster.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;

/** Runs system tools. */
public final class SystemTools {
    private SystemTools() {}

    /** Runs shell commands, and stops at the first that fails. */
    public static String script(String lines) {
        return run("sh", "-ec", lines);
    }

    /** Returns what the command printed, or throws it if the command failed. */
    public static String run(String... command) {
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(String.join(" ", command) + " failed: " + output);
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
