package dev.orrery.protocol.catalog;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Inputs;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.services.map.Version;
import java.util.Arrays;

/** A value in an {@linkplain MapName#isOpen open} map. Only the service that uses the map knows what it means. */
public final class Item extends Entry {

    private final byte[] value;

    private Item(MapName map, String name, byte[] value, Version version, Source source) {
        super(map, name, version, source);
        this.value = value;
    }

    public static Entry of(MapName map, String name, byte[] value, Version version) {
        return of(
                Kind.ITEM,
                version.write(
                        MapName.CODES.write(map, new ByteWriter()).text(name).bytes(value)));
    }

    /** It must not be changed. */
    public byte[] value() {
        return value;
    }

    @Override
    public boolean agreesWith(Entry other) {
        return other instanceof Item that && Arrays.equals(value, that.value);
    }

    static Item read(ByteReader in, Source source) {
        MapName map = MapName.CODES.read(in);
        if (!map.isOpen()) {
            throw new MalformedException("an item is not for an open map");
        }
        return new Item(map, readName(in), in.bytes(), Version.read(Version.Kind.PUT, in), source);
    }

    /** Accepts only names that users can give, so that they can remove whatever any host has put. */
    static String readName(ByteReader in) {
        String name = in.text();
        if (!Inputs.isName(name)) {
            throw new MalformedException("an item's name breaks the rules");
        }
        return name;
    }
}
