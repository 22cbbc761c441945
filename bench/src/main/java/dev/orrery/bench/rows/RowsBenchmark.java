package dev.orrery.bench.rows;

import dev.orrery.api.MeshConfig;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.protocol.queries.Reading;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.zones.Machine;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Changes one row at a time in a standing list that every host of a simulated fleet holds, and prints the bytes that a
 * change adds to idle traffic. They include IP headers, acknowledgements and any handshakes.
 */
public final class RowsBenchmark {
    private static final String SQL = "SELECT name, item FROM hosts, UNNEST(items) AS t(item) ORDER BY item";
    private static final String FORMAT = "%-8s %6s %7s %22s %22s %14s%n";
    private static final int TARGET_BYTES = 300;
    private static final int ZONED_HOSTS = 500;
    private static final int FANOUT = 32;
    private static final int GRID_SIDE = 10;
    private static final int CHANGES = 40;
    private static final int PAUSE_MILLIS = 1_000;
    private static final int SETTLE_MILLIS = 30_000;

    private final SimulatedCluster cluster = new SimulatedCluster(1);
    private final Random random = new Random(1);
    private final List<long[]> items = new ArrayList<>();

    private RowsBenchmark() {}

    public static void main(String[] args) {
        System.out.printf(
                FORMAT, "Overlay", "Hosts", "Rows", "Bytes for each holder", "Sent by the busiest", "Exact answers");
        boolean met = true;
        for (int rows : List.of(2_000, 20_000)) {
            met &= new RowsBenchmark().startZones().measure("zones", rows);
            met &= new RowsBenchmark().startMesh().measure("mesh", rows);
        }
        if (!met) {
            System.err.println("bench: an answer is wrong, or a change costs a holder over " + TARGET_BYTES + " bytes");
            System.exit(1);
        }
    }

    private RowsBenchmark startZones() {
        Machine.tree(ZONED_HOSTS, FANOUT, 1).forEach(machine -> cluster.add(machine.name()));
        cluster.startConverged(StoredState.EMPTY, host -> false);
        return this;
    }

    private RowsBenchmark startMesh() {
        cluster.withSettings(settings -> settings.mesh(MeshConfig.DEFAULT));
        for (int i = 0; i < GRID_SIDE * GRID_SIDE; i++) {
            IntStream neighbors = IntStream.of(i % GRID_SIDE == 0 ? -1 : i - 1, i - GRID_SIDE);
            cluster.add("/h" + i)
                    .joinThrough(neighbors
                            .filter(other -> other >= 0)
                            .mapToObj(other -> cluster.hosts().get(other).address())
                            .toList())
                    .start();
        }
        return this;
    }

    /** Returns whether the target was met. */
    private boolean measure(String overlay, int rows) {
        List<SimulatedHost> hosts = cluster.hosts();
        for (SimulatedHost host : hosts) {
            items.add(random.longs(rows / hosts.size(), 0, 1L << 40).toArray());
            publish(host);
        }
        cluster.runFor(SETTLE_MILLIS);
        cluster.await(hosts.get(0).node().install("list", Query.compile(SQL, Limits.STANDING), false));
        cluster.runFor(SETTLE_MILLIS);
        long[] idle = bytesSent(() -> {});
        long[] busy = bytesSent(this::changeOneRow);
        LongSummaryStatistics extra = IntStream.range(0, hosts.size())
                .mapToLong(i -> busy[i] - idle[i])
                .summaryStatistics();
        long perHolder = extra.getSum() / CHANGES / (hosts.size() - 1);
        long exact = exactAnswers();
        System.out.printf(FORMAT, overlay, hosts.size(), rows, perHolder, extra.getMax() / CHANGES, exact);
        return perHolder <= TARGET_BYTES && exact == hosts.size();
    }

    /** By each host, while an action is repeated. */
    private long[] bytesSent(Runnable action) {
        long[] before =
                cluster.hosts().stream().mapToLong(SimulatedHost::bytesSent).toArray();
        for (int i = 0; i < CHANGES; i++) {
            action.run();
            cluster.runFor(PAUSE_MILLIS);
        }
        return cluster.hosts().stream()
                .mapToLong(host -> host.bytesSent() - before[host.index()])
                .toArray();
    }

    private void changeOneRow() {
        int host = random.nextInt(items.size());
        items.get(host)[random.nextInt(items.get(host).length)] = random.nextLong(1L << 40);
        publish(cluster.hosts().get(host));
    }

    private void publish(SimulatedHost host) {
        host.set("items", Arrays.stream(items.get(host.index())).boxed().toList());
    }

    private long exactAnswers() {
        List<List<Value>> truth = cluster.hosts().stream()
                .flatMap(host -> Arrays.stream(items.get(host.index()))
                        .mapToObj(item -> List.of(Value.of(host.name()), Value.of(item))))
                .sorted(Comparator.comparingLong(row -> ((Value.Int) row.get(1)).value()))
                .toList();
        Map<Long, Boolean> byFingerprint = new HashMap<>();
        long exact = 0;
        for (SimulatedHost host : cluster.hosts()) {
            Reading reading = cluster.await(host.node().get("list", Names.ROOT));
            boolean right = byFingerprint.computeIfAbsent(
                    reading.fingerprint(), unused -> reading.answer().rows().equals(truth));
            exact += right ? 1 : 0;
        }
        return exact;
    }
}
