package dev.orrery.coordination.topics;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import java.util.List;

/**
 * Consecutive messages of one lane, which is one publisher's stream to one audience.
 *
 * @param first how many messages the lane carried before these
 * @param settled how many of those the publisher is done with: what has not come of them will not
 * @param filtered whether a condition picks its hosts, so that a gap may be no loss
 */
record Batch(String topic, long lane, long first, long settled, boolean filtered, List<byte[]> messages) {
    static final String TOPIC = "publish";
    static final int MESSAGE_OVERHEAD_BYTES = 4;

    /** How much a lane may have on its way, and so how much a subscriber may have to put in order. */
    static final int WINDOW_BYTES = 8 << 20;

    long end() {
        return first + messages.size();
    }

    long bytes() {
        return messages.stream()
                .mapToLong(message -> message.length + MESSAGE_OVERHEAD_BYTES)
                .sum();
    }

    byte[] encode() {
        return new ByteWriter()
                .text(topic)
                .fixed64(lane)
                .varint(first)
                .varint(settled)
                .bool(filtered)
                .list(messages, (message, out) -> out.bytes(message))
                .toByteArray();
    }

    static Batch read(ByteReader in) {
        return new Batch(in.text(), in.fixed64(), in.varint(), in.varint(), in.bool(), in.list(ByteReader::bytes));
    }
}
