package dev.orrery.protocol.testing;

import dev.orrery.protocol.services.StoredState;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;

/** A random tree of zones; now and then, one zone about as wide as those that split. */
public final class ZoneShape implements Shape {
    private static final int MAX_JOINING = 100;

    private final RandomGenerator random;
    private final int hosts;
    private final int depth;
    private final int fanout;
    private final int farMillis;

    public ZoneShape(RandomGenerator random) {
        this.random = random;
        boolean wide = random.nextInt(25) == 0;
        this.hosts = wide ? random.nextInt(60, 90) : random.nextInt(1, 25);
        this.depth = random.nextInt(wide ? 2 : 4);
        this.fanout = wide ? 1 : random.nextInt(1, 5);
        this.farMillis = 1 + random.nextInt(3) * 40;
    }

    /** So many hosts, in two or three levels of zones. They begin with the tables that joining would end in. */
    public ZoneShape(RandomGenerator random, int hosts) {
        this.random = random;
        this.hosts = hosts;
        this.depth = random.nextInt(2, 4);
        this.fanout = Math.max(2, (int) Math.round(StrictMath.pow(hosts / random.nextDouble(8, 32), 1.0 / depth)));
        this.farMillis = 1 + random.nextInt(3) * 40;
    }

    @Override
    public void addFirstHosts(Fleet fleet, int count) {
        if (count <= MAX_JOINING) {
            Shape.super.addFirstHosts(fleet, count);
            return;
        }
        for (int i = 0; i < count; i++) {
            fleet.change(add(fleet));
        }
        fleet.cluster.withSharedRows().startConverged(StoredState.EMPTY, host -> false);
    }

    @Override
    public SimulatedHost addHost(Fleet fleet) {
        SimulatedHost host = add(fleet);
        fleet.change(host);
        return host.start();
    }

    private SimulatedHost add(Fleet fleet) {
        if (fleet.cluster.hosts().isEmpty()) {
            fleet.cluster.links().latency((from, to) -> from.name().regionMatches(0, to.name(), 0, 3) ? 1 : farMillis);
        }
        StringBuilder name = new StringBuilder();
        for (int level = random.nextInt(Math.max(8, hosts / 12)) == 0 ? random.nextInt(depth + 1) : depth;
                level > 0;
                level--) {
            name.append("/z").append(random.nextInt(fanout));
        }
        return fleet.cluster.add(name + "/h" + fleet.cluster.hosts().size());
    }

    @Override
    public int hosts() {
        return hosts;
    }

    /** A top zone, or else some hosts of every zone. */
    @Override
    public Predicate<SimulatedHost> remoteSite() {
        int every = random.nextInt(2, 8);
        return depth > 0 && fanout > 1 && random.nextInt(3) > 0
                ? host -> host.name().startsWith("/z0/")
                : host -> host.index() % every == 1;
    }

    @Override
    public int idleBytesPerSecond() {
        // Heartbeats in each table, and handshakes with certificates for hosts that stay failed.
        return 800;
    }
}
