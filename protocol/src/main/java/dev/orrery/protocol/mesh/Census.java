package dev.orrery.protocol.mesh;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;

/** How many hosts a tree has and lacks. */
record Census(int hosts, int failed) {
    static final Census NONE = new Census(0, 0);

    void write(ByteWriter out) {
        out.varint(hosts).varint(failed);
    }

    static Census read(ByteReader in) {
        return new Census(in.upTo(Integer.MAX_VALUE), in.upTo(Ledger.MAX_ENTRIES));
    }
}
