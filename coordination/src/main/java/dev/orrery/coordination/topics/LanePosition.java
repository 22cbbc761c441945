package dev.orrery.coordination.topics;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;

/** How many messages a lane had carried when a subscriber enlisted. Those are not for that subscriber. */
record LanePosition(long lane, long sent) {
    void write(ByteWriter out) {
        out.fixed64(lane).varint(sent);
    }

    static LanePosition read(ByteReader in) {
        return new LanePosition(in.fixed64(), in.varint());
    }
}
