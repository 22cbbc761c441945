package dev.orrery.coordination.topics;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;

/**
 * Consecutive messages of one lane, which is one publisher's stream to one audience.
 *
 * @param first how many messages the lane carried before these
 * @param filtered whether a condition picks its hosts, so that a gap may be no loss
 */
record Batch(String topic, long lane, long first, boolean filtered, List<byte[]> messages) {
    static final String TOPIC = "publish";

    byte[] encode() {
        return new ByteWriter()
                .text(topic)
                .fixed64(lane)
                .varint(first)
                .bool(filtered)
                .list(messages, (message, out) -> out.bytes(message))
                .toByteArray();
    }

    static Batch read(ByteReader in) {
        return new Batch(in.text(), in.fixed64(), in.varint(), in.bool(), in.list(ByteReader::bytes));
    }
}
