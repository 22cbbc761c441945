package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.orrery.api.OrreryException;
import dev.orrery.coordination.locks.LockClaim;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * A command that is killed by a deadline, even if this JVM dies or hangs. It runs in its own process session. A small
 * shell script in another session, the guard, watches it and receives each new deadline through a pipe: see {@code
 * lease-guard.sh}.
 */
final class GuardedCommand {
    /** The guard's exit statuses: the command ended while the lease was valid, or was killed because it ran out. */
    private static final int STOPPED = 0;

    private static final int RAN_OUT = 3;

    /** The command begins only once the guard has answered, so there is no moment at which it runs unwatched. */
    private static final String AWAIT_GUARD =
            "{ echo \"session $$;\" >/proc/$1/fd/0 && read -r _ </proc/$1/fd/1; } 2>/dev/null || exit 1; shift; exec -- \"$@\"";

    /** How it ended. */
    enum End {
        IN_TIME,
        OUT_OF_TIME,
        /** The guard died. The command's group was killed, but may not be gone yet. */
        UNGUARDED
    }

    private final Process guard;
    private final Process command;
    private final long ttlMillis;

    GuardedCommand(List<String> words, Map<String, String> variables, long ttlMillis, long validUntilMillis) {
        this.ttlMillis = ttlMillis;
        String grace = String.valueOf(LockClaim.beatMillis(ttlMillis) / 10);
        ProcessBuilder guarding = shell(script(), List.of("lease-guard", grace, deadline(validUntilMillis)));
        guarding.environment().keySet().retainAll(List.of("PATH"));
        guard = start(guarding.redirectError(ProcessBuilder.Redirect.DISCARD));
        List<String> arguments = new ArrayList<>(List.of("orrery", String.valueOf(guard.pid())));
        arguments.addAll(words);
        ProcessBuilder running = shell(AWAIT_GUARD, arguments).inheritIO();
        running.environment().putAll(variables);
        try {
            command = start(running);
        } catch (OrreryException e) {
            abort();
            throw e;
        }
    }

    void extend(long validUntilMillis) {
        tell("until " + deadline(validUntilMillis));
    }

    /** Sends SIGTERM, and SIGKILL after ten seconds. The lease should be kept up meanwhile. */
    void stop() {
        tell("stop 0");
    }

    /** Stops it as the guard would if this JVM died. */
    synchronized void abort() {
        try {
            guard.getOutputStream().close();
        } catch (IOException guardHasGone) {
            // `await` finds that out.
        }
    }

    /** Waits until the command, and all that it started, has ended. */
    End await() {
        CompletableFuture.anyOf(command.onExit(), guard.onExit()).join();
        stop();
        int status = guard.onExit().join().exitValue();
        if (status != STOPPED && status != RAN_OUT) {
            start(shell("kill -KILL -- -$0", List.of(String.valueOf(command.pid()))))
                    .onExit()
                    .join();
            return End.UNGUARDED;
        }
        return status == STOPPED ? End.IN_TIME : End.OUT_OF_TIME;
    }

    int exitStatus() {
        return command.onExit().join().exitValue();
    }

    /**
     * When to kill the command, in hundredths of a second. It is a tenth of the lease early, to allow for a busy
     * machine.
     */
    private String deadline(long validUntilMillis) {
        return String.valueOf((validUntilMillis - ttlMillis / 10) / 10);
    }

    private synchronized void tell(String order) {
        try {
            guard.getOutputStream().write((order + ";\n").getBytes(US_ASCII));
            guard.getOutputStream().flush();
        } catch (IOException guardHasGone) {
            // `await` finds that out.
        }
    }

    /** With -p, bash ignores BASH_ENV and the functions in the environment. */
    private static ProcessBuilder shell(String script, List<String> arguments) {
        List<String> words = new ArrayList<>(List.of("setsid", "bash", "--norc", "-p", "-c", script));
        words.addAll(arguments);
        return new ProcessBuilder(words);
    }

    private static Process start(ProcessBuilder builder) {
        try {
            return builder.start();
        } catch (IOException e) {
            throw new OrreryException(
                    UNAVAILABLE, "cannot start the command, which needs setsid and bash: " + e.getMessage());
        }
    }

    /** The guard's script without its comments, since it appears in process listings. */
    private static String script() {
        try (InputStream in = requireNonNull(GuardedCommand.class.getResourceAsStream("lease-guard.sh"))) {
            return new String(in.readAllBytes(), US_ASCII).replaceAll("(?m)^ *#.*\n", "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
