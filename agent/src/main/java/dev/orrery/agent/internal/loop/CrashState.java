package dev.orrery.agent.internal.loop;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.log.AgentLog;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.services.Registration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Whether the {@link EventLoop} has crashed, why, and who must be told. Any thread may read it. */
final class CrashState {
    private final Set<Consumer<OrreryException>> listeners = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Throwable cause;

    void record(Throwable thrown) {
        cause = thrown;
    }

    boolean hasCrashed() {
        return cause != null;
    }

    Optional<String> description() {
        return Optional.ofNullable(cause)
                .map(thrown -> "the agent failed unexpectedly ("
                        + thrown.getClass().getName() + ") and has stopped: see its log");
    }

    /** The error for a request to a loop that has stopped, whether by a crash or not. */
    OrreryException stopReason() {
        return description()
                .map(text -> new OrreryException(UNAVAILABLE, text + "; what was under way may still take effect"))
                .orElseGet(Errors::stopped);
    }

    Registration addListener(Consumer<OrreryException> listener) {
        listeners.add(listener);
        return () -> listeners.remove(listener);
    }

    /** Tells each listener that has not been told yet. */
    void tellListeners(AgentLog log) {
        List.copyOf(listeners).stream()
                .filter(listeners::remove)
                .forEach(listener -> log.guard("the handling of a crash", () -> listener.accept(stopReason())));
    }
}
