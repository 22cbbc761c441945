package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Topology;
import java.io.IOException;
import java.nio.file.Path;

/** A column of the results. */
enum Contender {
    SERF("Serf"),
    CONSUL("Consul, a service"),
    CONSUL_KV("Consul, keys"),
    SCALECUBE("ScaleCube"),
    ONE_ZONE("Orrery, one zone"),
    FOUR_ZONES("Orrery, four zones"),
    SERF_SITES("Serf"),
    THREE_ZONES("Orrery, a zone a site");

    final String label;

    Contender(String label) {
        this.label = label;
    }

    boolean isPeer() {
        return this != ONE_ZONE && this != FOUR_ZONES && this != THREE_ZONES;
    }

    boolean isConsul() {
        return this == CONSUL || this == CONSUL_KV;
    }

    boolean isAtSites() {
        return this == SERF_SITES || this == THREE_ZONES;
    }

    /** Consul's watches do not outlast a fault of a server, so it has no part in those trials. */
    boolean runs(Scenario scenario) {
        return !isConsul() || scenario == Scenario.IDLE || scenario == Scenario.CHANGE;
    }

    Cluster start(Path directory, int size) throws IOException {
        return switch (this) {
            case SERF -> new SerfCluster(directory, size, new Topology.OnLoopback(1));
            case CONSUL -> new ConsulCluster(directory, size, ConsulCluster.Mode.SERVICE);
            case CONSUL_KV -> new ConsulCluster(directory, size, ConsulCluster.Mode.KEY);
            case SCALECUBE -> new ScaleCubeCluster(directory, size);
            case ONE_ZONE -> new OrreryCluster(directory, size, new Topology.OnLoopback(1));
            case FOUR_ZONES -> new OrreryCluster(directory, size, new Topology.OnLoopback(4));
            case SERF_SITES -> new SerfCluster(directory, size, ThreeSites.make(directory, size));
            case THREE_ZONES -> new OrreryCluster(directory, size, ThreeSites.make(directory, size));
        };
    }
}
