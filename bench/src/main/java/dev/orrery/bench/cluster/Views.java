package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Clock;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;

/** The latest view that each agent has reported, and how often one has shrunk. */
final class Views {
    private final AtomicReferenceArray<Cluster.View> views;
    private final AtomicLong evictions = new AtomicLong();

    Views(int size) {
        views = new AtomicReferenceArray<>(size);
        for (int host = 0; host < size; host++) {
            views.set(host, new Cluster.View(0, 0, 0));
        }
    }

    void see(int host, int hosts, long sum) {
        Cluster.View before = views.getAndSet(host, new Cluster.View(hosts, sum, Clock.millis()));
        evictions.addAndGet(Math.max(0, before.hosts() - hosts));
    }

    Cluster.View of(int host) {
        return views.get(host);
    }

    long evictions() {
        return evictions.get();
    }
}
