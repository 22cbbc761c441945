package dev.orrery.sim.faults;

import dev.orrery.api.StandingQuery;
import dev.orrery.protocol.catalog.MapName;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Installs, replaces and removes standing queries. */
final class QueryWorkload extends MapWorkload {
    private static final Set<String> NOT_OURS = Set.of("totals", AnswerWorkload.ROLL, LargeRowWorkload.PAGES);

    QueryWorkload(RunContext context) {
        super(context, MapName.CLUSTER, "query", Check.QUERY_KEPT);
    }

    @Override
    String sql(int number) {
        return "SELECT zone, list(v + " + number + ") FROM hosts GROUP BY zone";
    }

    @Override
    boolean mayChange(SimulatedHost host) {
        return context.isAdmin(host);
    }

    @Override
    CompletableFuture<Map<String, String>> read(SimulatedHost host) {
        return CompletableFuture.completedFuture(host.peek().queries().stream()
                .filter(query -> !NOT_OURS.contains(query.name()))
                .collect(Collectors.toMap(StandingQuery::name, StandingQuery::sql)));
    }

    @Override
    long lagMillis() {
        return 3_000;
    }

    @Override
    CompletableFuture<Void> write(SimulatedHost host, String name, String sql) {
        return sql == null
                ? host.node().uninstall(name)
                : host.node().install(name, Query.compile(sql, Limits.STANDING), true);
    }
}
