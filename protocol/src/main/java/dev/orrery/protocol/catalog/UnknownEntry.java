package dev.orrery.protocol.catalog;

import dev.orrery.base.ByteReader;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.services.map.Version;

/**
 * An entry of a kind that a later version has added to the cluster's map. This host stores it and passes it on like any
 * other, so that the catalogs of the two versions agree. Its body begins with its map, its name and its version.
 */
final class UnknownEntry extends Entry {
    /** No other entry's name starts so, and so it cannot take the place of a query, a key or a revocation. */
    static final String PREFIX = "+";

    private UnknownEntry(String name, Version version, Source source) {
        super(MapName.CLUSTER, name, version, source);
    }

    static UnknownEntry read(ByteReader in, Source source) {
        MapName.CODES.read(in);
        String name = in.text();
        if (!name.startsWith(PREFIX)) {
            throw new MalformedException("the name of an entry of an unknown kind must start with " + PREFIX);
        }
        return new UnknownEntry(name, Version.read(Version.Kind.PUT, in), source);
    }
}
