package dev.orrery.bench.cluster.rig;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** The latest view that each agent has reported, and how often one has shrunk. */
public final class Views {
    private static final String QUERY_NAME = "totals";

    private final AtomicReferenceArray<View> views;
    private final AtomicLong evictions = new AtomicLong();

    public Views(int size) {
        views = new AtomicReferenceArray<>(size);
        for (int host = 0; host < size; host++) {
            views.set(host, new View(0, 0, 0));
        }
    }

    /** Installs a standing query whose second column is the sum, and watches it at every host. */
    public static Views watching(List<OrreryFleet.Host> hosts, String sql) {
        Views views = new Views(hosts.size());
        hosts.get(0).api().install(QUERY_NAME, sql);
        for (int i = 0; i < hosts.size(); i++) {
            int host = i;
            OrreryApi api = hosts.get(host).api();
            hosts.get(host).daemon().awaitReady(() -> !api.queries().isEmpty());
            Background.detach(() -> api.watch(
                    QUERY_NAME, Long.MAX_VALUE, answer -> views.see(host, (int) answer.hosts(), answer.number(1))));
        }
        return views;
    }

    public void see(int host, int hosts, long sum) {
        View before = views.getAndSet(host, new View(hosts, sum, Clock.millis()));
        evictions.addAndGet(Math.max(0, before.hosts() - hosts));
    }

    public View of(int host) {
        return views.get(host);
    }

    public long evictions() {
        return evictions.get();
    }
}
