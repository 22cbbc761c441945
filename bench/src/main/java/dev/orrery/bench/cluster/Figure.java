package dev.orrery.bench.cluster;

import java.util.Locale;

/** A row of the results. Less is better in each. */
enum Figure {
    CHANGE_P50("A change seen by all, p50 (ms)", 10),
    CHANGE_P99("A change seen by all, p99 (ms)", 10),
    QUERY_P50("A one-off query, p50 (ms)", 10),
    QUERY_P90("A one-off query, p90 (ms)", 10),
    QUERY_INCOMPLETE("One-off queries that lacked a host"),
    IDLE_BYTES("Idle, bytes/s an agent", 2),
    RESIDENT("Resident memory after the warm-up (MiB)", 2),
    CHURN_BYTES("Every host changing, bytes/s an agent", 3),
    CHURN_STALENESS("Every host changing, mean staleness (ms)", 1),
    STOPPED("A stopped host gone from every answer (ms)", 2),
    CUT_OFF("A cut-off host gone from every answer (ms)", 2),
    PAUSE_EVICTIONS("Evictions after 2 s pauses"),
    LOSS_EVICTIONS("Evictions under 10% loss");

    final String label;

    /** How many times better than the best peer Orrery aims to be; 0 for a count that should be 0. */
    private final int factor;

    Figure(String label, int factor) {
        this.label = label;
        this.factor = factor;
    }

    Figure(String label) {
        this(label, 0);
    }

    String target() {
        return factor == 0 ? "none" : factor + "x";
    }

    String format(double value) {
        return String.format(Locale.ROOT, factor > 0 && value < 100 ? "%.1f" : "%,.0f", value);
    }

    /** Orrery's figure, its ratio to the peer's, and whether that meets the target. */
    String judge(double orrery, double peer) {
        boolean met = factor == 0 ? orrery == 0 : orrery * factor <= peer;
        // Rounded down, so that a near miss never reads as the target.
        String ratio = factor == 0 ? "" : String.format(Locale.ROOT, "%.1fx, ", Math.floor(peer / orrery * 10) / 10);
        return format(orrery) + " (" + ratio + (met ? "met" : "**missed**") + ")";
    }
}
