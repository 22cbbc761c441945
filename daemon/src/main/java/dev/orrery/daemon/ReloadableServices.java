package dev.orrery.daemon;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.diagnostics.Finding;
import dev.orrery.api.OrreryException;
import dev.orrery.daemon.services.Collector;
import dev.orrery.daemon.services.MemberHooks;
import dev.orrery.daemon.services.Service;
import dev.orrery.daemon.settings.Settings;
import dev.orrery.server.DaemonControl;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Starts, reloads and stops what runs on top of a daemon's agent: its HTTP API and its {@link Service}s. */
public final class ReloadableServices implements DaemonControl, AutoCloseable {
    private static final Set<String> RELOADABLE = Set.of(
            "set",
            "join",
            "key-file",
            "facts",
            "facts-disk",
            "collect",
            "handler",
            "on-join",
            "on-leave",
            "on-fail",
            "on-cut-off",
            "on-zone",
            "http-tokens");
    private static final Set<String> RELOADABLE_UNDER_TLS = Set.of("http-cert", "http-key");
    /**
     * How long joining waits for first values, so that a collector that hangs, or that queries the fleet, cannot block
     * it.
     */
    private static final Duration FIRST_VALUES = Duration.ofSeconds(5);

    private final Agent agent;
    private final Settings atStart;
    private final Supplier<Settings> source;
    private final Consumer<String> messages;
    private final Map<Service, Service.Running> running = new LinkedHashMap<>();
    private volatile Settings current;
    private @Nullable PublishedApi api;
    private boolean closed;

    /** {@code source} reads the settings again, and {@code messages} takes lines for the operator. */
    public ReloadableServices(Agent agent, Settings settings, Supplier<Settings> source, Consumer<String> messages) {
        this.agent = agent;
        this.atStart = settings;
        this.current = settings;
        this.source = source;
        this.messages = messages;
    }

    /**
     * Starts the services and the API. The paused agent joins once it has its facts and its collectors' first values,
     * so that no answer has a row without them. Collectors and hooks start after the API, so that their first run can
     * use it.
     */
    public synchronized PublishedApi start(StopSignal stop) {
        run(current.services().stream()
                .filter(service -> !(service instanceof Collector || service instanceof MemberHooks))
                .toList());
        if (current.services().stream().noneMatch(Collector.class::isInstance)) {
            join();
        }
        api = new PublishedApi(agent, current.api(), current.files(), stop, this);
        run(current.services());
        join();
        return api;
    }

    /** Nothing changes unless all the settings are valid. */
    @Override
    public synchronized Reloaded reload() {
        if (closed || api == null) {
            throw new OrreryException(UNAVAILABLE, "the agent is starting or stopping");
        }
        Settings next = source.get();
        boolean keepsTls = atStart.api().identity() != null && next.api().identity() != null;
        List<String> changed = new ArrayList<>();
        List<String> warnings = new ArrayList<>();
        next.values().forEach((key, value) -> {
            boolean reloadable = RELOADABLE.contains(key) || (keepsTls && RELOADABLE_UNDER_TLS.contains(key));
            if (!value.equals((reloadable ? current : atStart).values().get(key))) {
                if (reloadable) {
                    changed.add(key);
                } else {
                    warnings.add("the change to " + key + " takes a restart");
                }
            }
        });
        next.builder().check();
        if (AgentInternals.reloadKeys(next.builder(), agent) && !changed.contains("key-file")) {
            changed.add("key-file");
        }
        AgentInternals.of(agent)
                .reconfigure(next.options().attributes(), next.options().seeds());
        api.reload(next.api());
        run(next.services());
        current = next;
        next.api().warning().ifPresent(warnings::add);
        messages.accept("Reloaded the settings" + (changed.isEmpty() ? "" : ": changed " + String.join(", ", changed)));
        warnings.forEach(warning -> messages.accept("warning: " + warning));
        return new Reloaded(changed, warnings);
    }

    @Override
    public List<Finding> diagnose() {
        Settings settings = current;
        List<Finding> findings = new ArrayList<>(AgentInternals.diagnose(settings.builder(), agent));
        settings.api().warning().ifPresent(lapse -> findings.add(new Finding(Finding.Status.PROBLEM, "API", lapse)));
        return findings;
    }

    @Override
    public synchronized void close() {
        closed = true;
        running.values().forEach(Service.Running::stop);
    }

    private void join() {
        long deadlineNanos = System.nanoTime() + FIRST_VALUES.toNanos();
        try {
            for (Service.Running service : running.values()) {
                service.awaitFirstValues(deadlineNanos);
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            return;
        }
        agent.resume();
    }

    private void run(List<Service> wanted) {
        for (Service old : List.copyOf(running.keySet())) {
            if (!wanted.contains(old)) {
                requireNonNull(running.remove(old)).retire();
            }
        }
        // Lets a hook or collector that runs {@code orrery} find this agent.
        Map<String, String> variables = Map.of(
                "ORRERY_DATA_DIR", atStart.files().directory().toAbsolutePath().toString());
        wanted.forEach(service -> running.computeIfAbsent(service, same -> same.start(agent, variables)));
    }
}
