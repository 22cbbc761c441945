package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import dev.orrery.bench.cluster.rig.Topology;
import dev.orrery.bench.cluster.rig.View;
import dev.orrery.bench.cluster.rig.Views;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** Orrery's daemons, driven through HTTP, with a standing query that is watched at every one. */
final class OrreryCluster implements Cluster {
    private static final String SQL = "SELECT count(*), sum(v), max(v) FROM hosts";

    private final List<OrreryFleet.Host> hosts;
    private final Views views;

    OrreryCluster(Path directory, int size, Topology topology) throws IOException {
        hosts = OrreryFleet.start(directory, size, topology, "--set=v=0");
        views = Views.watching(hosts, SQL);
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
        return views.of(host);
    }

    @Override
    public OptionalInt ask(int host) {
        return OptionalInt.of((int) hosts.get(host).api().query(SQL).number(0));
    }

    @Override
    public long evictions() {
        return views.evictions();
    }
}
