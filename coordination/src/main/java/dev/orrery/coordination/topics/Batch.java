package dev.orrery.coordination.topics;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.util.List;

/**
 * Consecutive messages of one lane, which is one publisher's stream to one audience.
 *
 * @param first how many messages the lane carried before these
 * @param settled how many of those the publisher is done with: what has not come of them will not
 * @param condition picks the hosts that it is for. Other subscribers get it too, so that they take no gap for a loss
 */
record Batch(String topic, long lane, long first, long settled, String condition, List<byte[]> messages) {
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
                .text(condition)
                .list(messages, (message, out) -> out.bytes(message))
                .toByteArray();
    }

    static Batch read(ByteReader in) {
        Batch batch =
                new Batch(in.text(), in.fixed64(), in.varint(), in.varint(), in.text(), in.list(ByteReader::bytes));
        if (batch.settled < 0 || batch.settled > batch.first || batch.end() < batch.first) {
            throw new MalformedException("a batch's place in its lane is out of range");
        }
        return batch;
    }
}
