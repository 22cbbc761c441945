package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.orrery.api.OrreryException;
import dev.orrery.cli.output.Terminal;
import dev.orrery.coordination.locks.LockClaim;
import dev.orrery.daemon.text.Durations;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        customSynopsis = "orrery lock NAME [--ttl TIME] [--timeout TIME] -- COMMAND [ARGUMENT...]",
        description = {
            "Run a command under a lock that one host holds at a time, even across partitions.",
            "The command gets ORRERY_FENCE, a number greater than any earlier holder's. It is stopped, with all that it started, before the lease can run out. A frozen machine can outlive any lease, so have what it writes to check the fence.",
            "The exit status is the command's, or 1 if the lock could not be had or was lost."
        },
        footer = "%nExample: orrery lock backup --timeout 0s -- ./backup.sh")
public final class LockCommand extends ClientCommand {
    /** If this process's machine dies while it waits, its agent goes on renewing its place for up to this long. */
    private static final long POLL_MILLIS = 2_000;

    private static final long RETRY_MILLIS = 100;
    private static final String SILENCE = "no majority of the voters renewed it in time, or the agent did not answer";

    @Parameters(index = "0", paramLabel = "NAME", description = "The lock's name.")
    private String name = "";

    @Parameters(index = "1..*", paramLabel = "COMMAND", description = "What to run, with no shell.")
    private List<String> words = new ArrayList<>();

    @Option(
            names = "--ttl",
            paramLabel = "TIME",
            description = "How long the lock stays taken if its holder dies, from 1s to 1h (default: 10s).")
    private @Nullable String ttl;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "Give up after waiting this long for another holder; 0s does not wait (default: no limit).")
    private @Nullable String timeout;

    @Spec
    private CommandSpec spec = CommandSpec.create();

    private final CountDownLatch finished = new CountDownLatch(1);
    private @Nullable GuardedCommand running;
    private volatile boolean signalled;
    private volatile boolean revoked;
    private volatile String trouble = SILENCE;

    @Override
    int run(Terminal terminal) {
        List<String> line = spec.commandLine().getParseResult().originalArgs();
        // Otherwise an option meant for the command could be taken for one of ours.
        if (words.isEmpty() || !line.contains("--") || line.size() - line.indexOf("--") - 1 != words.size()) {
            throw new OrreryException(BAD_INPUT, "give the command after --, as in `orrery lock NAME -- COMMAND`");
        }
        name = LockClaim.lockName(name);
        long ttlMillis = ttl == null
                ? LockClaim.DEFAULT_TTL_MILLIS
                : LockClaim.checkedTtl(Durations.parse("--ttl", ttl).toMillis());
        long waitMillis = timeout == null
                ? Long.MAX_VALUE / 2
                : Durations.parse("--timeout", timeout).toMillis();
        RemoteLease lease = new RemoteLease(this::agent, name, ttlMillis);
        Thread hook = new Thread(() -> onSignal(lease, terminal), "orrery stop");
        Runtime.getRuntime().addShutdownHook(hook);
        try {
            return supervise(lease, start(lease, ttlMillis, waitMillis, terminal), terminal);
        } finally {
            finished.countDown();
            try {
                Runtime.getRuntime().removeShutdownHook(hook);
            } catch (IllegalStateException hookIsRunning) {
                // The JVM exits with the signal's status.
            }
        }
    }

    private GuardedCommand start(RemoteLease lease, long ttlMillis, long waitMillis, Terminal terminal) {
        try {
            RemoteLease.State held = awaitTurn(lease, Uptime.millis() + waitMillis, terminal);
            synchronized (this) {
                requireNoSignal();
                Map<String, String> variables = Map.of("ORRERY_LOCK", name, "ORRERY_FENCE", held.fence());
                running = new GuardedCommand(words, variables, ttlMillis, held.validUntilMillis());
                return running;
            }
        } catch (OrreryException e) {
            release(lease, reason -> {});
            throw e;
        }
    }

    /**
     * Waits for the lock. Once queued, it retries after any error until the deadline, and queues again if its place
     * expires.
     */
    private RemoteLease.State awaitTurn(RemoteLease lease, long deadlineMillis, Terminal terminal) {
        RemoteLease.State state = lease.take();
        Set<String> said = new HashSet<>();
        boolean placed = true;
        while (!state.held()) {
            requireNoSignal();
            long left = deadlineMillis - Uptime.millis();
            if (left <= 0) {
                throw new OrreryException(CONFLICT, "the lock " + name + " is held by " + state.holder());
            }
            if (said.add("")) {
                terminal.say("Waiting for the lock " + name + ", which " + state.holder() + " holds...");
            }
            try {
                state = placed ? lease.renew(Math.min(left, POLL_MILLIS)) : lease.take();
                placed = true;
            } catch (OrreryException e) {
                if (e.kind() == NOT_FOUND) {
                    placed = false;
                } else if (Uptime.millis() >= deadlineMillis) {
                    throw e;
                } else if (said.add(String.valueOf(e.getMessage()))) {
                    terminal.say("Still waiting: " + e.getMessage());
                }
                pause(RETRY_MILLIS);
            }
        }
        return state;
    }

    private int supervise(RemoteLease lease, GuardedCommand command, Terminal terminal) {
        Thread renewer = new Thread(() -> renew(lease, command), "orrery renew");
        renewer.setDaemon(true);
        renewer.start();
        GuardedCommand.End end = command.await();
        boolean lost = revoked || end == GuardedCommand.End.OUT_OF_TIME;
        renewer.interrupt();
        if (end == GuardedCommand.End.UNGUARDED) {
            throw new OrreryException(
                    UNAVAILABLE, "the process that guards the lease on " + name + " died, so the command was killed");
        }
        if (lost) {
            throw new OrreryException(
                    UNAVAILABLE, "lost the lock " + name + ", so the command was stopped: " + trouble);
        }
        release(lease, reason -> terminal.say("warning: the lock " + name + " is left to run out: " + reason));
        return command.exitStatus();
    }

    private void renew(RemoteLease lease, GuardedCommand command) {
        while (pause(Math.max(RETRY_MILLIS, lease.renewalDueMillis() - Uptime.millis()))) {
            try {
                command.extend(lease.renew(0).validUntilMillis());
                trouble = SILENCE;
            } catch (OrreryException e) {
                trouble = String.valueOf(e.getMessage());
                if (e.kind() == NOT_FOUND) {
                    revoked = true;
                    command.abort();
                    return;
                }
            }
        }
    }

    private void onSignal(RemoteLease lease, Terminal terminal) {
        GuardedCommand command;
        synchronized (this) {
            signalled = true;
            command = running;
        }
        if (command == null) {
            release(lease, reason -> terminal.say("warning: the place in the queue is left to run out: " + reason));
        } else {
            command.stop();
            pause(Long.MAX_VALUE);
        }
    }

    private void requireNoSignal() {
        if (signalled) {
            throw new OrreryException(UNAVAILABLE, "stopped while waiting for the lock " + name);
        }
    }

    /** Sleeps, and returns false if the command finishes meanwhile. */
    private boolean pause(long millis) {
        try {
            return !finished.await(millis, MILLISECONDS);
        } catch (InterruptedException e) {
            return false;
        }
    }

    private static void release(RemoteLease lease, Consumer<String> onFailure) {
        try {
            lease.release();
        } catch (OrreryException e) {
            onFailure.accept(String.valueOf(e.getMessage()));
        }
    }
}
