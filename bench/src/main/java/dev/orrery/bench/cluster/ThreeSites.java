package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Sites;
import java.nio.file.Path;

/** Sites whose round trips are 40, 80 and 150 ms. Hosts are dealt to them in turn. */
final class ThreeSites {
    static final int FARTHEST_ONE_WAY_MILLIS = 75;

    private static final int SITES = 3;
    private static final int MIDDLE = 1;

    private ThreeSites() {}

    static Sites make(Path directory, int hosts) {
        Sites sites = new Sites(directory, SITES, hosts, host -> host % SITES);
        sites.connect(0, MIDDLE, 20);
        sites.connect(MIDDLE, 2, 40);
        sites.connect(0, 2, FARTHEST_ONE_WAY_MILLIS);
        return sites;
    }

    /** Whether the host is at one of the two sites that are farthest apart. */
    static boolean isAtFarEnd(int host) {
        return host % SITES != MIDDLE;
    }
}
