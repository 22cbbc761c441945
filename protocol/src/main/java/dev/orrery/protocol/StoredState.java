package dev.orrery.protocol;

import dev.orrery.protocol.fold.Catalog;
import dev.orrery.protocol.link.Address;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.List;

/** What a node keeps across a restart: the standing queries, and some peers to look for. */
public record StoredState(Catalog catalog, List<Address> peers) {
    public static final StoredState EMPTY = new StoredState(Catalog.EMPTY, List.of());

    /** The file that holds these bytes names their format version. */
    public byte[] encode() {
        ByteWriter out = new ByteWriter();
        catalog.whole().write(out);
        return out.list(peers, Address::write).toByteArray();
    }

    /** Throws {@link MalformedException} for bytes that {@link #encode} did not write. */
    public static StoredState decode(byte[] bytes) {
        ByteReader in = new ByteReader(bytes);
        StoredState state = new StoredState(Catalog.EMPTY.merge(Catalog.News.read(in)), in.list(Address::read));
        in.end();
        return state;
    }
}
