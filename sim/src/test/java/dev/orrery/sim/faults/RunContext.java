package dev.orrery.sim.faults;

import dev.orrery.api.OrreryException;
import dev.orrery.api.Role;
import dev.orrery.coordination.Coordination;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.FleetChecks;
import dev.orrery.protocol.testing.Infrastructure;
import dev.orrery.protocol.testing.Moment;
import dev.orrery.protocol.testing.Shape;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;

/** What the workloads of one fault run share: the hosts and their services, the trace, and the verdict. */
final class RunContext implements SimulatedCluster.Listener {
    private static final int MAX_ALL_WATCHED = 100;
    private static final int WATCHED_IN_LARGE_FLEET = 16;

    final Fleet fleet;
    final SimulatedCluster cluster;
    final SplittableRandom random;
    final FaultPlan plan;
    final Durability durability;
    final CheckCounts counts = new CheckCounts();
    final List<SimulatedDisk> files = new ArrayList<>();
    final List<String> trace = new ArrayList<>();

    /** The hosts whose certificates have been, or may have been, revoked. What they signed need not count. */
    final Set<SimulatedHost> revoked = new HashSet<>();

    /** Null until the first hosts have been added. */
    Infrastructure infrastructure;

    private record Request(SimulatedHost host, Node node, String label) {}

    private final Map<SimulatedHost, Coordination> services = new HashMap<>();
    private final Map<SimulatedHost, SimulatedDisk> disks = new HashMap<>();
    private final Map<CompletableFuture<?>, Request> open = new LinkedHashMap<>();
    private final BiConsumer<Moment, SimulatedHost> aim;
    private final LongConsumer waiter;
    private final int watchedEvery;
    private Identity authority;
    private Throwable violation;

    /**
     * @param aim hears of changes of state
     * @param waiter lets time pass, under the run's checks
     */
    RunContext(
            Fleet fleet,
            SplittableRandom random,
            FaultPlan plan,
            Shape shape,
            BiConsumer<Moment, SimulatedHost> aim,
            LongConsumer waiter) {
        this.fleet = fleet;
        this.cluster = fleet.cluster;
        this.random = random;
        this.plan = plan;
        this.aim = aim;
        this.waiter = waiter;
        this.watchedEvery = shape.hosts() <= MAX_ALL_WATCHED ? 1 : shape.hosts() / WATCHED_IN_LARGE_FLEET;
        this.durability = new Durability(cluster, () -> shape.groups(fleet));
    }

    /** The host's services, with its node about to be polled. */
    Coordination at(SimulatedHost host) {
        host.node();
        return services.get(host);
    }

    /** The file that holds its ballots and invariants. */
    SimulatedDisk disk(SimulatedHost host) {
        return disks.computeIfAbsent(host, this::newDisk);
    }

    SimulatedDisk newDisk(SimulatedHost host) {
        SimulatedDisk disk = new SimulatedDisk(host, random.split());
        files.add(disk);
        return disk.tap(replace -> {
            if (replace) {
                notice(Moment.COMPACTING, host);
            }
        });
    }

    /** Under an authority, three hosts in four are. */
    boolean isAdmin(SimulatedHost host) {
        return !plan.certified() || host.index() % 4 != 1;
    }

    Identity authority() {
        authority = authority == null ? Identity.newAuthority() : authority;
        return authority;
    }

    void certify(SimulatedHost host) {
        host.identity(authority().issue(host.name(), isAdmin(host) ? Role.ADMIN : Role.HOST));
    }

    /** Whether that node is still the one that runs on the host. */
    static boolean runs(SimulatedHost host, Node node) {
        return host.isRunning() && host.peek().equals(node);
    }

    <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Whether it gets the checks that cost as much as the fleet is large. In a fleet of up to 100, every host does. */
    boolean isWatched(SimulatedHost host) {
        return host.index() % watchedEvery == 0;
    }

    void pass(long millis) {
        waiter.accept(millis);
    }

    void note(String line) {
        trace.add(cluster.now() + " " + line);
    }

    void notice(Moment moment, SimulatedHost host) {
        aim.accept(moment, host);
    }

    /** Traces a request, and acts on its result if it succeeds. It must end, unless its host stops. */
    <T> void submit(SimulatedHost host, String label, CompletableFuture<T> request, Consumer<T> then) {
        note(host + ": " + label);
        open.put(request, new Request(host, host.peek(), label));
        request.whenComplete((result, error) -> guard(() -> {
            open.remove(request);
            Throwable cause = error instanceof CompletionException ? error.getCause() : error;
            note(host + ": " + label + (cause == null ? ": ok" : ": " + cause.getMessage()));
            if (cause == null) {
                notice(Moment.ACKNOWLEDGED, host);
                then.accept(result);
            } else if (!(cause instanceof OrreryException)) {
                throw new AssertionError(label + " failed with " + cause, cause);
            }
        }));
    }

    /** Runs a check that the product has called, and that it might keep from throwing. */
    void guard(Runnable check) {
        try {
            check.run();
        } catch (AssertionError | RuntimeException e) {
            note("VIOLATION: " + e.getMessage());
            violation = violation == null ? e : violation;
        }
    }

    /** Fails the run at its next step, so it is safe in any callback. */
    void require(boolean condition, Supplier<String> message) {
        guard(() -> FleetChecks.require(condition, message));
    }

    Optional<Throwable> violation() {
        return Optional.ofNullable(violation);
    }

    void throwAnyViolation() {
        if (violation != null) {
            throw new AssertionError(violation.getMessage(), violation);
        }
    }

    void awaitOpenRequests() {
        open.values().removeIf(request -> !runs(request.host, request.node));
        // One request's end may begin another, which gets as long again.
        while (!open.isEmpty()) {
            Map<CompletableFuture<?>, Request> awaited = new LinkedHashMap<>(open);
            cluster.runUntil(() -> awaited.keySet().stream().noneMatch(open::containsKey), FleetChecks.SETTLE_MILLIS);
            awaited.forEach((future, request) ->
                    require(open.remove(future) == null, () -> request.host + ": " + request.label + " never ends"));
        }
    }

    @Override
    public void added(SimulatedHost host) {
        if (plan.certified()) {
            certify(host);
        }
    }

    @Override
    public void started(SimulatedHost host) {
        Node node = host.peek();
        services.put(host, Coordination.on(node.services(), disk(host), cluster::now));
        if (plan.aims().contains(Moment.JOINED)) {
            noticeWhen(Moment.JOINED, host, node::joined);
        }
        if (plan.aims().contains(Moment.BECAME_HUB)) {
            noticeWhen(
                    Moment.BECAME_HUB,
                    host,
                    () -> node.joined() && node.services().membership().hub().equals(host.name()));
        }
    }

    @Override
    public void wiped(SimulatedHost host) {
        files.stream()
                .filter(file -> file.isOn(host))
                .forEach(file -> file.batches().clear());
    }

    @Override
    public void logged(SimulatedHost host, String line) {
        if (line.contains("now counts as failed") || line.contains(" is down: ")) {
            notice(Moment.EVICTED_A_PEER, host);
        }
    }

    private void noticeWhen(Moment moment, SimulatedHost host, BooleanSupplier state) {
        boolean[] held = {false};
        host.peek().services().membership().onChange(() -> {
            boolean holds = state.getAsBoolean();
            if (holds && !held[0]) {
                notice(moment, host);
            }
            held[0] = holds;
        });
    }
}
