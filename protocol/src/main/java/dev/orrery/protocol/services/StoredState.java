package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.overlay.PeerCache;
import java.util.List;

/**
 * What a node keeps across a restart: the catalog, and what it knew of the cluster.
 *
 * @param unconfirmed the ids of the entries that this host wrote, and that no second host is known to have stored
 */
public record StoredState(Catalog catalog, PeerCache peerCache, List<Long> unconfirmed) {
    public static final StoredState EMPTY = new StoredState(Catalog.EMPTY, PeerCache.NONE);

    /** The version of what {@link #encode} writes. */
    public static final int FORMAT = 2;

    public StoredState(Catalog catalog, PeerCache peerCache) {
        this(catalog, peerCache, List.of());
    }

    /** The file that holds these bytes names their format version. */
    public byte[] encode() {
        ByteWriter out = new ByteWriter();
        Catalog.News.upTo(Long.MAX_VALUE, catalog.entries()).write(out);
        out.list(unconfirmed, (id, to) -> to.fixed64(id));
        peerCache.write(out);
        return out.toByteArray();
    }

    /** Throws {@link MalformedException} for bytes that {@link #encode} did not write. */
    public static StoredState decode(byte[] bytes) {
        return decode(bytes, FORMAT);
    }

    /** Reads this format or an earlier one. */
    public static StoredState decode(byte[] bytes, int format) {
        ByteReader in = new ByteReader(bytes);
        Catalog catalog = Catalog.EMPTY.merge(Catalog.News.read(in));
        List<Long> unconfirmed = format == 1 ? List.of() : in.list(ByteReader::fixed64);
        PeerCache peerCache = format == 1 ? PeerCache.readFormat1(in) : PeerCache.read(in);
        in.end();
        return new StoredState(catalog, peerCache, unconfirmed);
    }
}
