package dev.orrery.protocol.testing;

import dev.orrery.sim.cluster.SimulatedHost;
import java.util.random.RandomGenerator;

/** A random tree of zones; now and then, one zone about as wide as those that split. */
public final class ZoneShape implements Shape {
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

    @Override
    public SimulatedHost addHost(Fleet fleet) {
        fleet.cluster.links().latency((from, to) -> from.name().regionMatches(0, to.name(), 0, 3) ? 1 : farMillis);
        StringBuilder name = new StringBuilder();
        for (int level = random.nextInt(8) == 0 ? random.nextInt(depth + 1) : depth; level > 0; level--) {
            name.append("/z").append(random.nextInt(fanout));
        }
        return fleet.start(name + "/h" + fleet.cluster.hosts().size());
    }

    @Override
    public int hosts() {
        return hosts;
    }

    @Override
    public int idleBytesPerSecond() {
        // Heartbeats in each table, and handshakes with certificates for hosts that stay failed.
        return 800;
    }
}
