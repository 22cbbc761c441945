package dev.orrery.bench.interfaces;

/** How much there is of everything. */
enum Size {
    SMALL(1, 10, 10, 100, 1),
    /** The groups of a standing answer are as many as fit its state. */
    LARGE(255, 10_000, 2_000, 64 << 10, 1_000);

    /** A cluster may have one more, which the timed install takes. */
    final int standingQueries;

    final int groups;
    final int standingGroups;
    final int payloadBytes;
    final int watchers;

    Size(int standingQueries, int groups, int standingGroups, int payloadBytes, int watchers) {
        this.standingQueries = standingQueries;
        this.groups = groups;
        this.standingGroups = standingGroups;
        this.payloadBytes = payloadBytes;
        this.watchers = watchers;
    }
}
