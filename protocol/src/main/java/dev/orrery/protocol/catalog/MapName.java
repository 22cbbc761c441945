package dev.orrery.protocol.catalog;

import dev.orrery.base.ByteReader;
import java.util.List;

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

    static MapName read(ByteReader in) {
        return in.oneOf(List.of(values()));
    }
}
