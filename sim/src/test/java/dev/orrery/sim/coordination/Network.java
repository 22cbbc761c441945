package dev.orrery.sim.coordination;

/** The two ways to fold a cluster. Every scenario runs on each. */
enum Network {
    ZONES,

    /** A ring, in which each host also reaches those three places away. */
    MESH
}
