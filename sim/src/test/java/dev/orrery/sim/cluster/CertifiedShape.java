package dev.orrery.sim.cluster;

import dev.orrery.protocol.trust.Identity;
import java.util.random.RandomGenerator;

/** A random tree of zones, under an authority. */
record CertifiedShape(ZoneShape zones, Identity authority) implements FaultRun.Shape {
    CertifiedShape(RandomGenerator random) {
        this(new ZoneShape(random), Identity.newAuthority());
    }

    @Override
    public SimulatedHost addHost(Fleet fleet) {
        fleet.cluster.withAuthority(authority);
        return zones.addHost(fleet);
    }

    @Override
    public int hosts() {
        return Math.min(10, zones.hosts());
    }

    @Override
    public int idleBytesPerSecond() {
        return zones.idleBytesPerSecond();
    }
}
