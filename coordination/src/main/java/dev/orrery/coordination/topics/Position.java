package dev.orrery.coordination.topics;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;

/** How many messages a lane had carried when a subscriber enlisted. Those are not for that subscriber. */
record Position(long lane, long sent) {
    void write(ByteWriter out) {
        out.fixed64(lane).varint(sent);
    }

    static Position read(ByteReader in) {
        return new Position(in.fixed64(), in.varint());
    }
}
