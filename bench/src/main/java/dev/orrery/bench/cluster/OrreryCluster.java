package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.bench.cluster.rig.Threads;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** Orrery's daemons, driven through HTTP, with a standing query that is watched at every one. */
final class OrreryCluster implements Cluster {
    private static final String NAME = "totals";
    private static final String SQL = "SELECT count(*), sum(v), max(v) FROM hosts";

    private final List<OrreryFleet.Host> hosts;
    private final AtomicReferenceArray<View> views;
    private final AtomicLong evictions = new AtomicLong();

    OrreryCluster(Path directory, int size, int zones) throws IOException {
        hosts = OrreryFleet.start(directory, size, zones, "--set=v=0");
        views = new AtomicReferenceArray<>(size);
        hosts.get(0).api().install(NAME, SQL);
        for (int i = 0; i < size; i++) {
            int host = i;
            OrreryApi api = hosts.get(host).api();
            views.set(host, new View(0, 0, 0));
            daemon(host).awaitReady(() -> !api.queries().isEmpty());
            Threads.detach(() -> api.watch(NAME, Long.MAX_VALUE, answer -> see(host, answer)));
        }
    }

    private void see(int host, OrreryApi.Answer answer) {
        View view = new View(answer.hosts(), answer.number(1), Clock.millis());
        evictions.addAndGet(Math.max(0, views.getAndSet(host, view).hosts() - view.hosts()));
    }

    @Override
    public Daemon daemon(int host) {
        return hosts.get(host).daemon();
    }

    @Override
    public void set(int host, long v) {
        hosts.get(host).api().set(Map.of("v", v));
    }

    @Override
    public View view(int host) {
        return views.get(host);
    }

    @Override
    public int ask(int host) {
        return (int) hosts.get(host).api().query(SQL).number(0);
    }

    @Override
    public long evictions() {
        return evictions.get();
    }
}
