package dev.orrery.protocol.overlay.mesh;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;

/** How many hosts a tree has and lacks. */
record TreeSize(int hosts, int failed) {
    static final TreeSize NONE = new TreeSize(0, 0);

    void write(ByteWriter out) {
        out.varint(hosts).varint(failed);
    }

    static TreeSize read(ByteReader in) {
        return new TreeSize(in.upTo(Integer.MAX_VALUE), in.upTo(MemberList.MAX_ENTRIES));
    }
}
