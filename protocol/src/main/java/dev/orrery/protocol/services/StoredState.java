package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.catalog.Catalog;
import dev.orrery.protocol.overlay.PeerCache;
import java.util.List;

/**
 * What a node keeps across a restart: the catalog, and what it knew of the cluster. It is the only record of its {@link
 * DurableLog}.
 *
 * @param unconfirmed the ids of the entries that this host wrote, and that no second host is known to have stored
 */
public record StoredState(Catalog catalog, PeerCache peerCache, List<Long> unconfirmed) implements Disk.Batch {
    public static final StoredState EMPTY = new StoredState(Catalog.EMPTY, PeerCache.NONE);

    private static final int TAG = 0;

    public StoredState(Catalog catalog, PeerCache peerCache) {
        this(catalog, peerCache, List.of());
    }

    @Override
    public byte[] encode() {
        ByteWriter out = new ByteWriter().u8(TAG);
        Catalog.News.upTo(Long.MAX_VALUE, catalog.entries()).write(out);
        out.list(unconfirmed, (id, to) -> to.fixed64(id));
        peerCache.write(out);
        return out.toByteArray();
    }

    /** Throws {@link MalformedException} for bytes that neither {@link #encode} nor format 1 wrote. */
    public static StoredState decode(byte[] batch) {
        ByteReader in = new ByteReader(batch);
        int tag = in.u8();
        if (tag != TAG && tag != DurableLog.FORMAT_1_BATCH) {
            throw new MalformedException("it has a record of an unknown kind");
        }
        Catalog catalog = Catalog.EMPTY.merge(Catalog.News.read(in));
        List<Long> unconfirmed = tag == TAG ? in.list(ByteReader::fixed64) : List.of();
        PeerCache peerCache = tag == TAG ? PeerCache.read(in) : PeerCache.readFormat1(in);
        in.end();
        return new StoredState(catalog, peerCache, unconfirmed);
    }
}
