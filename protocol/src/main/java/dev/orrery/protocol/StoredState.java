package dev.orrery.protocol;

import dev.orrery.protocol.fold.Acquaintance;
import dev.orrery.protocol.fold.Catalog;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;

/** What a node keeps across a restart: the catalog, and what it knew of the cluster. */
public record StoredState(Catalog catalog, Acquaintance acquaintance) {
    public static final StoredState EMPTY = new StoredState(Catalog.EMPTY, Acquaintance.NONE);

    /** The version of what {@link #encode} writes. */
    public static final int FORMAT = 2;

    /** The file that holds these bytes names their format version. */
    public byte[] encode() {
        ByteWriter out = new ByteWriter();
        catalog.whole().write(out);
        acquaintance.write(out);
        return out.toByteArray();
    }

    /** Throws {@link MalformedException} for bytes that {@link #encode} did not write. */
    public static StoredState decode(byte[] bytes) {
        return decode(bytes, FORMAT);
    }

    /** Reads this format or an earlier one. */
    public static StoredState decode(byte[] bytes, int format) {
        ByteReader in = new ByteReader(bytes);
        StoredState state = new StoredState(
                Catalog.EMPTY.merge(Catalog.News.read(in)),
                format == 1 ? Acquaintance.readFormat1(in) : Acquaintance.read(in));
        in.end();
        return state;
    }
}
