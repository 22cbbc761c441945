package dev.orrery.sim.faults;

import dev.orrery.api.Invariant;
import dev.orrery.coordination.invariants.InvariantRules;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Defines, replaces and removes the fleet's invariants. */
final class InvariantWorkload extends MapWorkload {
    InvariantWorkload(RunContext context) {
        super(context, MapName.INVARIANTS, "invariant", Check.INVARIANT_KEPT);
    }

    @Override
    String sql(int number) {
        return "v > " + number;
    }

    @Override
    boolean mayChange(SimulatedHost host) {
        return true;
    }

    @Override
    CompletableFuture<Map<String, String>> read(SimulatedHost host) {
        return context.at(host)
                .invariants()
                .list()
                .thenApply(all -> all.stream().collect(Collectors.toMap(Invariant::name, Invariant::sql)));
    }

    /** A read first asks every host. */
    @Override
    long lagMillis() {
        return 0;
    }

    @Override
    CompletableFuture<Void> write(SimulatedHost host, String name, String sql) {
        return sql == null
                ? context.at(host).invariants().remove(name)
                : context.at(host).invariants().define(InvariantRules.of(name, sql), true);
    }
}
