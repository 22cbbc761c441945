package dev.orrery.bench.cluster;

/** A row of the results. Less is better in each. */
enum Figure {
    CHANGE_P50("A change seen by all, p50 (ms)", new Target.TimesBetter(30, 2)),
    CHANGE_P99("A change seen by all, p99 (ms)", new Target.TimesBetter(10, 2)),
    QUERY_P50("A one-off query, p50 (ms)", new Target.TimesBetter(30)),
    QUERY_P90("A one-off query, p90 (ms)", new Target.TimesBetter(10)),
    FAR_CHANGE_FIRST("The first change after the quiet, in one-way delays", new Target.AtMost(1.5)),
    FAR_CHANGE_P50("The median change", new Target.AtMost(1.5)),
    FAR_CHANGE_WORST("The slowest change", new Target.AtMost(1.5)),
    FAR_QUERY_FIRST("The first query after the quiet, in round trips", new Target.AtMost(1.3)),
    FAR_QUERY_P50("The median query", new Target.AtMost(1.3)),
    FAR_QUERY_WORST("The slowest query", new Target.AtMost(1.3)),
    QUERY_INCOMPLETE("One-off queries that lacked a host", new Target.None()),
    IDLE_BYTES("Idle, bytes/s an agent", new Target.TimesBetter(2)),
    RESIDENT("Resident memory after the warm-up (MiB)", new Target.TimesBetter(2)),
    CHURN_BYTES("Every host changing, bytes/s an agent", new Target.TimesBetter(3)),
    CHURN_STALENESS("Every host changing, mean staleness (ms)", new Target.TimesBetter(1)),
    STOPPED("A stopped host gone from every answer (ms)", new Target.TimesBetter(2)),
    CUT_OFF("A cut-off host gone from every answer (ms)", new Target.TimesBetter(2)),
    PAUSE_EVICTIONS("Evictions after 2 s pauses", new Target.None()),
    LOSS_EVICTIONS("Evictions under 10% loss", new Target.None());

    final String label;

    @SuppressWarnings("ImmutableEnumChecker") // Records of numbers.
    final Target target;

    Figure(String label, Target target) {
        this.label = label;
        this.target = target;
    }
}
