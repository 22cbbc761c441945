package dev.orrery.coordination.topics;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryMeter;
import java.util.List;

/**
 * Consecutive messages of one stream, which is all that one publisher sends to one audience.
 *
 * @param first how many messages the stream carried before these
 * @param settled how many of those the publisher has finished sending. Any of them that has not come is lost
 * @param condition picks the hosts that it is for. Other subscribers get it too, so that they do not mistake it for a
 *     loss
 */
record Batch(String topic, long stream, long first, long settled, String condition, List<byte[]> messages) {
    static final String TOPIC = "publish";
    static final int MESSAGE_OVERHEAD_BYTES = 4;

    /** How much a stream may have on its way, and so how much a subscriber may have to put in order. */
    static final int WINDOW_BYTES = 8 << 20;

    long end() {
        return first + messages.size();
    }

    long bytes() {
        return messages.stream()
                .mapToLong(message -> message.length + MESSAGE_OVERHEAD_BYTES)
                .sum();
    }

    long heapBytes() {
        return bytes() + (long) MemoryMeter.OBJECT_BYTES * messages.size();
    }

    byte[] encode() {
        return new ByteWriter()
                .text(topic)
                .fixed64(stream)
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
            throw new MalformedException("a batch's place in its stream is out of range");
        }
        return batch;
    }
}
