package dev.orrery.sim.faults;

import dev.orrery.protocol.services.Services;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Keeps each write's {@link Copies} up to date. A wiped disk takes a copy away, and calm gives it back: a group is calm
 * once it has had no fault or congestion, and each of its hosts has counted just that group, for {@link #CALM_MILLIS}.
 */
final class Durability implements SimulatedCluster.Listener {
    static final long CALM_MILLIS = 10_000;

    private final SimulatedCluster cluster;
    private final Supplier<List<List<SimulatedHost>>> groups;
    private final List<Copies> writes = new ArrayList<>();
    private final List<Copies> open = new ArrayList<>();

    /** The groups that are free of faults, and since when. */
    private Map<List<SimulatedHost>, Long> steadySince = Map.of();

    private boolean corrupted;

    Durability(SimulatedCluster cluster, Supplier<List<List<SimulatedHost>>> groups) {
        this.cluster = cluster;
        this.groups = groups;
    }

    /** Begins to follow a write that a host has just been asked for. It is acknowledged if the request succeeds. */
    Copies track(SimulatedHost writer, Copies.Spread spread, CompletableFuture<?> request) {
        Copies copies = new Copies(writer, cluster.hosts(), spread);
        writes.add(copies);
        open.add(copies);
        noteIfAlone(writer);
        request.whenComplete((result, error) -> {
            noteIfAlone(writer);
            open.remove(copies);
            if (error == null) {
                copies.acknowledge(cluster.now());
            }
        });
        return copies;
    }

    /** Follows a write that was made before. It changes nothing, so its host may rely on a second copy that is now out of reach. */
    Copies trackRepeat(SimulatedHost writer, Copies.Spread spread, CompletableFuture<?> request) {
        Copies copies = track(writer, spread, request);
        if (!isCalm()) {
            copies.writerWasAlone();
        }
        return copies;
    }

    /** Something has just gone wrong or been mended. */
    void disturb() {
        steadySince = Map.of();
    }

    /** A corrupted table can make a host take a ghost, which has its own address, for its peer. */
    void corrupted() {
        corrupted = true;
    }

    /** To be called often, and at least before each fault. */
    void observe() {
        Map<List<SimulatedHost>, Long> steady = new LinkedHashMap<>();
        if (cluster.links().isReliable() && cluster.hosts().stream().noneMatch(SimulatedHost::isPaused)) {
            long congestedUntil = cluster.links().congestedUntil();
            groups.get().stream()
                    .filter(Durability::isSteady)
                    .forEach(group -> steady.put(
                            group, Math.max(congestedUntil, steadySince.getOrDefault(group, cluster.now()))));
        }
        steadySince = steady;
        long since = cluster.now() - CALM_MILLIS;
        steady.keySet().stream()
                .filter(this::isCalm)
                .forEach(group -> writes.forEach(write -> write.spreadThrough(group, since)));
    }

    boolean isCalm() {
        return !steadySince.isEmpty() && steadySince.keySet().stream().allMatch(this::isCalm);
    }

    /** The hosts that a request which began then, and ends now, must have reached: a calm group, or just its own host. */
    List<SimulatedHost> reach(SimulatedHost host, long beganAt) {
        return steadySince.entrySet().stream()
                .filter(steady -> steady.getValue() <= beganAt - CALM_MILLIS)
                .map(Map.Entry::getKey)
                .filter(group -> group.contains(host))
                .findFirst()
                .orElse(List.of(host));
    }

    @Override
    public void added(SimulatedHost host) {
        open.forEach(write -> write.added(host));
    }

    @Override
    public void started(SimulatedHost host) {
        disturb();
        open.removeIf(write -> write.writer.equals(host));
        host.peek().services().membership().onChange(() -> noteIfAlone(host));
    }

    @Override
    public void wiped(SimulatedHost host) {
        writes.forEach(write -> write.wiped(host));
    }

    private boolean isCalm(List<SimulatedHost> group) {
        return cluster.now() - steadySince.get(group) >= CALM_MILLIS;
    }

    private static boolean isSteady(List<SimulatedHost> group) {
        return group.stream()
                .allMatch(host ->
                        host.diskError() == null && host.peek().headcount().alive() == group.size());
    }

    /** A host that is merely cut off must wait for a second disk. */
    private static boolean knowsOfNoOther(Services services) {
        return services.membership().peers().isEmpty() && !services.membership().isIsolated();
    }

    private void noteIfAlone(SimulatedHost host) {
        for (Copies write : open) {
            if (write.writer.equals(host)
                    && (corrupted
                            || !host.isRunning()
                            || knowsOfNoOther(host.peek().services()))) {
                write.writerWasAlone();
            }
        }
    }
}
