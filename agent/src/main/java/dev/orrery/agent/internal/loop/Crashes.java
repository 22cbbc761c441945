package dev.orrery.agent.internal.loop;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.api.OrreryException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Whether the node's own work has lately thrown. The loop's lock guards the changes, and any thread may read. */
public final class Crashes {
    /** Less than it takes peers to evict a host, so that one which acts as a leader stops first. */
    private static final long LASTING_MILLIS = 1_000;

    /** Longer than health probes are usually apart, so that one of them sees it. */
    private static final long SHOWN_MILLIS = 15_000;

    /** @param since when the crashes began that have had no sound turn between them */
    private record Crash(String cause, long since, long at) {}

    private volatile @Nullable Crash latest;
    private volatile boolean failing;

    /** Returns the error for the requests that were open. */
    public OrreryException crashed(Throwable cause, long now) {
        Crash before = latest;
        Crash crash = new Crash(cause.getClass().getName(), failing && before != null ? before.since : now, now);
        latest = crash;
        failing = true;
        return new OrreryException(UNAVAILABLE, describe(crash) + "; what was under way may still take effect");
    }

    public void worked() {
        if (failing) {
            failing = false;
        }
    }

    public boolean isFailing() {
        return failing;
    }

    public boolean isLasting() {
        Crash crash = latest;
        return failing && crash != null && crash.at - crash.since >= LASTING_MILLIS;
    }

    public Optional<String> recent(long now) {
        return Optional.ofNullable(latest)
                .filter(crash -> failing || now - crash.at < SHOWN_MILLIS)
                .map(Crashes::describe);
    }

    private static String describe(Crash crash) {
        return "the agent failed unexpectedly (" + crash.cause + "): see its log";
    }
}
