package dev.orrery.protocol.catalog;

import dev.orrery.base.EnumCodes;

/** The replicated maps of the {@link Catalog}. A host skips the entries of a later version's map, so such a map must stay out of the catalog's hash. */
public enum MapName {
    /** Standing queries, keys and revocations. Under an authority every write is signed. */
    CLUSTER(0),
    /** Any member may write to it. */
    INVARIANTS(1);

    public static final EnumCodes<MapName> CODES = EnumCodes.of(values(), map -> map.code);

    private final int code;

    MapName(int code) {
        this.code = code;
    }

    /** Whether it holds {@link Item}s, which need no signature. */
    public boolean isOpen() {
        return this != CLUSTER;
    }
}
