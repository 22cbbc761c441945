package dev.orrery.cli.demo;

import static dev.orrery.api.OrreryException.Kind.CONFLICT;

import dev.orrery.api.OrreryException;
import dev.orrery.base.Names;
import dev.orrery.server.dashboard.FaultControls;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicBoolean;

/** What the dashboard's buttons do to the demo's cluster. */
final class DemoFaultControls implements FaultControls {
    private final DemoCluster cluster;
    private final Map<String, String> charts;
    private final AtomicBoolean charted = new AtomicBoolean();
    private final NavigableSet<String> killed = new ConcurrentSkipListSet<>();
    private volatile List<String> cutOff = List.of();

    /** @param charts standing queries by name, which are installed only if the dashboard is opened */
    DemoFaultControls(DemoCluster cluster, Map<String, String> charts) {
        this.cluster = cluster;
        this.charts = charts;
    }

    @Override
    public void opened() {
        if (!charted.getAndSet(true)) {
            charts.forEach((name, sql) -> {
                try {
                    cluster.first().install(name, sql);
                } catch (OrreryException refused) {
                    // The visitor has a query of that name, or too many. Theirs are charted instead.
                }
            });
        }
    }

    @Override
    public List<String> killed() {
        return List.copyOf(killed);
    }

    @Override
    public List<String> cutOff() {
        return cutOff;
    }

    @Override
    public synchronized void kill(String host) {
        String name = Names.host(host);
        if (name.equals(cluster.first().name())) {
            throw new OrreryException(CONFLICT, name + " serves the dashboard: choose another host");
        }
        cluster.crash(name);
        killed.add(name);
    }

    @Override
    public synchronized void revive(String host) {
        String name = Names.host(host);
        if (!killed.contains(name)) {
            throw new OrreryException(CONFLICT, name + " has not been killed");
        }
        cluster.restart(name);
        killed.remove(name);
    }

    /** Cuts off the half that is farthest from the first host: by zone, and in a mesh by hops. */
    @Override
    public synchronized void split() {
        List<String> names = cluster.names();
        List<String> far = names.stream()
                .sorted(Comparator.comparingInt(name -> cluster.isMesh() ? 0 : levelsApart(names.get(0), name)))
                .skip((names.size() + 1) / 2)
                .toList();
        cluster.partition(far);
        cutOff = far;
    }

    @Override
    public synchronized void heal() {
        cluster.partition(List.of());
        cutOff = List.of();
    }

    private static int levelsApart(String first, String other) {
        int levels = 0;
        for (String zone = Names.parent(first); !Names.isBelow(other, zone); zone = Names.parent(zone)) {
            levels++;
        }
        return levels;
    }
}
