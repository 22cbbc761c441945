package dev.orrery.protocol.catalog;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.protocol.services.map.ReplicatedMap;
import dev.orrery.protocol.services.map.Version;

/** An entry with no value: a name's removal, or a summary of many. */
public final class Removal extends Entry {

    Removal(MapName map, String name, Version version, Source source) {
        super(map, name, version, source);
    }

    public static Entry of(MapName map, String name, Version removal) {
        return of(
                Kind.REMOVAL,
                removal.write(MapName.CODES.write(map, new ByteWriter()).text(name)));
    }

    public static Entry summary(MapName map, Version summary) {
        return of(Kind.SUMMARY, summary.write(MapName.CODES.write(map, new ByteWriter())));
    }

    static Removal readRemoval(ByteReader in, Source source) {
        MapName map = MapName.CODES.read(in);
        String name = map.isOpen() ? Item.readName(in) : readClusterName(in);
        return new Removal(map, name, Version.read(Version.Kind.REMOVAL, in), source);
    }

    static Removal readSummary(ByteReader in, Source source) {
        return new Removal(
                MapName.CODES.read(in), ReplicatedMap.SUMMARY, Version.read(Version.Kind.SUMMARY, in), source);
    }

    /** No permanent entry has such a name. */
    private static String readClusterName(ByteReader in) {
        String name = in.text();
        return name.equals(KeyChange.IN_USE) || name.startsWith(UnknownEntry.PREFIX)
                ? name
                : Names.readQuery(new ByteReader(new ByteWriter().text(name).toByteArray()));
    }
}
