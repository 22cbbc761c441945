package dev.orrery.protocol.mesh;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;

/**
 * How many hosts a tree has and lacks.
 *
 * @param expected how many the mesh had before its hosts restarted and forgot their names, so that those that have not
 *     come back count as failed; {@link #ALL_NAMED} once some host knows them all
 */
record Census(int hosts, int failed, int expected) {
    /** Above any count, so that the greatest of several hosts' expectations is the one to go by. */
    static final int ALL_NAMED = Ledger.MAX_ENTRIES + 1;

    static final Census NONE = new Census(0, 0, 0);

    void write(ByteWriter out) {
        out.varint(hosts).varint(failed).varint(expected);
    }

    static Census read(ByteReader in) {
        return new Census(in.upTo(Integer.MAX_VALUE), in.upTo(ALL_NAMED), in.upTo(ALL_NAMED));
    }
}
