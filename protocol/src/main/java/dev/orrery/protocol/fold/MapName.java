package dev.orrery.protocol.fold;

/** The replicated maps of the {@link Catalog}. The order is part of the format. */
public enum MapName {
    /** Standing queries, keys and revocations. Under an authority every write is signed. */
    CLUSTER,
    /** Any member may write to it. */
    INVARIANTS;

    /** Whether it holds {@link Item}s, which need no signature. */
    public boolean isOpen() {
        return this != CLUSTER;
    }
}
