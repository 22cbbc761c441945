package dev.orrery.sim.faults;

import dev.orrery.protocol.Node;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.services.map.ReplicatedMap;
import dev.orrery.protocol.testing.Moment;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Defines, replaces and removes the entries of a replicated map, and holds every read to a {@link MapModel}. */
abstract class MapWorkload implements Workload {
    private static final List<String> NAMES = List.of("n0", "n1", "n2", "n3", "n4");
    private static final List<String> OLD_NAMES = List.of("old1", "old2", "old3");

    /** A map compacts after about a hundred removals. */
    private static final int MAX_CHURN = 400;

    private static final int CHURN_AT_ONCE = 16;
    private static final long MAX_CHURN_MILLIS = 180_000;

    final RunContext context;

    private final MapModel model;
    private final MapName map;
    private final Set<Long> summaries = new HashSet<>();
    private final String noun;
    private final Check check;
    private int removalsToChurn;
    private int nextValue;

    MapWorkload(RunContext context, MapName map, String noun, Check check) {
        this.context = context;
        this.map = map;
        this.noun = noun;
        this.check = check;
        this.model = new MapModel(noun);
        this.removalsToChurn = context.plan.compacts() ? context.random.nextInt(MAX_CHURN / 4, MAX_CHURN) : 0;
    }

    /** Different for each number. */
    abstract String sql(int number);

    abstract boolean mayChange(SimulatedHost host);

    abstract CompletableFuture<Map<String, String>> read(SimulatedHost host);

    /** How far a read in a calm fleet may be behind another host's change. */
    abstract long lagMillis();

    /** Null SQL removes it. */
    abstract CompletableFuture<Void> write(SimulatedHost host, String name, String sql);

    @Override
    public void begin() {
        if (removalsToChurn > 0) {
            OLD_NAMES.forEach(name -> readAndChange(context.fleet.host(0), name));
            context.pass(2_000);
        }
    }

    @Override
    public void act(SimulatedHost host) {
        if (removalsToChurn > 0 && (isAnyoneAway() || context.random.nextInt(8) == 0) && mayChange(host)) {
            churn(host);
            return;
        }
        readAndChange(host, context.any(NAMES));
    }

    private boolean isAnyoneAway() {
        return !context.cluster.links().isReliable()
                || context.cluster.running().size() < context.cluster.hosts().size();
    }

    private void readAndChange(SimulatedHost host, String name) {
        long beganAt = context.cluster.now();
        context.submit(host, "read each " + noun, read(host), values -> {
            List<SimulatedHost> reach = context.durability.reach(host, beganAt);
            MapModel.Read read = new MapModel.Read(host, values, reach, beganAt - (reach.size() > 1 ? lagMillis() : 0));
            model.check(read);
            if (mayChange(host) && host.isRunning()) {
                boolean remove = values.containsKey(name) && context.random.nextBoolean();
                change(name, remove ? null : sql(nextValue++), read, () -> {});
            }
        });
    }

    @Override
    public void storing(SimulatedHost host, StoredState state) {
        List<Long> ids = state.catalog().map(map).history(ReplicatedMap.SUMMARY).stream()
                .map(Entry::id)
                .toList();
        if (summaries.addAll(ids)) {
            context.notice(Moment.COMPACTING, host);
        }
    }

    @Override
    public void verify(List<SimulatedHost> group) {
        SimulatedHost host = context.any(group);
        Map<String, String> values = context.cluster.await(read(host));
        MapModel.Read read = new MapModel.Read(host, values, group, Long.MAX_VALUE);
        model.check(read);
        // The names that were used only once would swamp the count.
        NAMES.stream().flatMap(name -> model.binding(read, name)).forEach(on -> context.counts.count(check, on));
        if (context.plan.compacts()) {
            context.counts.count(Check.AFTER_COMPACTION, !summaries.isEmpty());
        }
        SimulatedHost other = context.any(group);
        Map<String, String> again = context.cluster.await(read(other));
        context.require(values.equals(again), () -> host + " has " + values + ", but " + other + " has " + again);
    }

    private CompletableFuture<Void> change(String name, String sql, MapModel.Read read, Runnable then) {
        SimulatedHost host = read.host();
        CompletableFuture<Void> request = write(host, name, sql);
        model.add(name, sql, context.durability.track(host, Copies.Spread.EVERY_HOST, request), read);
        String label = (sql == null ? "remove the " : "define the ") + noun + " " + name;
        context.submit(host, label, request, done -> then.run());
        return request;
    }

    /** Makes a few changes, and then defines and removes names that are used only once, until the map has had to compact, or the host cannot go on. */
    private void churn(SimulatedHost host) {
        Node node = host.peek();
        // These are changed nowhere else, so nothing later hides what compaction does to them.
        OLD_NAMES.forEach(name -> readAndChange(host, name));
        long deadline = context.cluster.now() + MAX_CHURN_MILLIS;
        for (int lane = 0; lane < CHURN_AT_ONCE; lane++) {
            defineAndRemove(host, deadline);
        }
        int before;
        do {
            before = removalsToChurn;
            context.pass(2_000);
        } while (removalsToChurn > 0 && removalsToChurn < before && RunContext.runs(host, node));
    }

    private void defineAndRemove(SimulatedHost host, long deadline) {
        if (removalsToChurn <= 0 || context.cluster.now() > deadline || !host.isRunning()) {
            return;
        }
        String name = "once" + nextValue;
        String sql = sql(nextValue++);
        change(name, sql, saw(host, Map.of()), () -> {
            if (host.isRunning()) {
                change(name, null, saw(host, Map.of(name, sql)), () -> {
                    removalsToChurn--;
                    defineAndRemove(host, deadline);
                });
            }
        });
    }

    private MapModel.Read saw(SimulatedHost host, Map<String, String> values) {
        return new MapModel.Read(host, values, List.of(host), context.cluster.now());
    }
}
