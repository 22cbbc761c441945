package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Background;
import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.OrreryApi;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** Orrery's daemons, driven through HTTP, with a standing query that is watched at every one. */
final class OrreryCluster implements Cluster {
    private static final String NAME = "totals";
    private static final String SQL = "SELECT count(*), sum(v), max(v) FROM hosts";

    private final List<OrreryFleet.Host> hosts;
    private final Views views;

    OrreryCluster(Path directory, int size, int zones) throws IOException {
        hosts = OrreryFleet.start(directory, size, zones, "--set=v=0");
        views = new Views(size);
        hosts.get(0).api().install(NAME, SQL);
        for (int i = 0; i < size; i++) {
            int host = i;
            OrreryApi api = hosts.get(host).api();

            daemon(host).awaitReady(() -> !api.queries().isEmpty());
            Background.detach(() ->
                    api.watch(NAME, Long.MAX_VALUE, answer -> views.see(host, (int) answer.hosts(), answer.number(1))));
        }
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
