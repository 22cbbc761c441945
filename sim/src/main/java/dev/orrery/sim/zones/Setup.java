package dev.orrery.sim.zones;

import java.util.Set;

/**
 * The conditions of a {@link Study}.
 *
 * @param sql the question whose answer is reported
 * @param changes how many single changes to time
 * @param idleSeconds how long to count idle traffic for
 * @param loss the chance that a packet is dropped
 * @param crashed the share of hosts that are down
 * @param options what is switched on
 */
public record Setup(
        String sql,
        long seed,
        int changes,
        int idleSeconds,
        double loss,
        double crashed,
        Set<Option> options,
        LinkSetup links,
        HostSetup hosts) {
    public static final String DEFAULT_SQL =
            "SELECT role, count(*) AS n, avg(load) AS load FROM hosts GROUP BY role ORDER BY role";

    /** By default hosts start cold, push their changes, count the cipher's bytes without running it, and share rows in memory. */
    public enum Option {
        /** Begin with the tables that joining would end in. */
        CONVERGED,
        /** The hosts crash as the first change is made, instead of having been found dead before. */
        SUDDEN_CRASH,
        /** Every host changes once a second while the changes are timed. */
        CHURN,
        NO_PUSH,
        /** Compute the real cipher, and give each host its own copy of every row. */
        NO_SHORTCUTS
    }

    public Setup {
        if (changes < 1 || changes > Probes.MAX_CHANGES) {
            throw new IllegalArgumentException(
                    "--changes must be from 1 to " + Probes.MAX_CHANGES + ", not " + changes);
        }
        if (!(loss >= 0 && loss <= 0.5)) {
            throw new IllegalArgumentException("--loss must be from 0 to 0.5, not " + loss);
        }
        if (!(crashed >= 0 && crashed <= 0.9)) {
            throw new IllegalArgumentException("--crashed must be from 0 to 0.9, not " + crashed);
        }
        options = Set.copyOf(options);
    }

    public boolean has(Option option) {
        return options.contains(option);
    }
}
