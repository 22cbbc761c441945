package dev.orrery.bench.cluster;

import java.io.IOException;
import java.nio.file.Path;

/** A column of the results. */
enum Contender {
    SERF("Serf"),
    SCALECUBE("ScaleCube"),
    ONE_ZONE("Orrery, one zone"),
    FOUR_ZONES("Orrery, four zones");

    final String label;

    Contender(String label) {
        this.label = label;
    }

    boolean isPeer() {
        return this == SERF || this == SCALECUBE;
    }

    Cluster start(Path directory, int size) throws IOException {
        return switch (this) {
            case SERF -> new SerfCluster(directory, size);
            case SCALECUBE -> new ScaleCubeCluster(directory, size);
            case ONE_ZONE -> new OrreryCluster(directory, size, 1);
            case FOUR_ZONES -> new OrreryCluster(directory, size, 4);
        };
    }
}
