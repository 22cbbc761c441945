package dev.orrery.protocol.fold;

import dev.orrery.protocol.Names;
import dev.orrery.protocol.services.ReplicatedMap;
import dev.orrery.protocol.services.Version;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;

/** An entry with no value: a name's removal, or a summary of many. */
public final class Tombstone extends Entry {

    Tombstone(MapName map, String name, Version version, Source source) {
        super(map, name, version, source);
    }

    public static Entry of(MapName map, String name, Version removal) {
        return of(
                Kind.REMOVAL,
                removal.write(new ByteWriter().varint(map.ordinal()).text(name)));
    }

    public static Entry summary(MapName map, Version summary) {
        return of(Kind.SUMMARY, summary.write(new ByteWriter().varint(map.ordinal())));
    }

    static Tombstone readRemoval(ByteReader in, Source source) {
        MapName map = MapName.read(in);
        String name = map.isOpen() ? Item.readName(in) : readClusterName(in);
        return new Tombstone(map, name, Version.read(Version.Kind.REMOVAL, in), source);
    }

    static Tombstone readSummary(ByteReader in, Source source) {
        return new Tombstone(MapName.read(in), ReplicatedMap.SUMMARY, Version.read(Version.Kind.SUMMARY, in), source);
    }

    /** No permanent entry has such a name. */
    private static String readClusterName(ByteReader in) {
        String name = in.text();
        return name.equals(KeyChange.IN_USE)
                ? name
                : Names.readQuery(new ByteReader(new ByteWriter().text(name).toByteArray()));
    }
}
