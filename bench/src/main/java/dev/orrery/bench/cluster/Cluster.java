package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Daemon;
import dev.orrery.bench.cluster.rig.View;
import java.util.OptionalInt;

/** A running cluster of one system, in which each host has a number {@code v} that starts at 0. */
interface Cluster {

    Daemon daemon(int host);

    void set(int host, long v);

    View view(int host);

    /** Has one host ask all the others for their numbers now, and returns how many the answer covers, if the system can. */
    OptionalInt ask(int host);

    /** How many times so far an agent has dropped a host from its view. */
    long evictions();

    /** Shortens the wait, which is not timed, for a host that was given up for dead to be back. */
    default void hastenReturn(int host, int through) {}
}
