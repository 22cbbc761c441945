package dev.orrery.coordination.testing;

/** The two ways to fold a cluster. Every scenario runs on each. */
public enum OverlayKind {
    ZONES,

    /** A ring, in which each host also reaches those three places away. */
    MESH
}
