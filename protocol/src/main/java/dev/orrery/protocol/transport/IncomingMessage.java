package dev.orrery.protocol.transport;

import static java.util.Objects.requireNonNull;

import dev.orrery.base.ByteWriter;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** A message on its way in. It takes memory as its parts arrive, not as its first part claims. */
final class IncomingMessage {
    final Address from;
    final int count;
    long heardAt;

    private final Map<Integer, byte[]> parts = new HashMap<>();
    private final BitSet received = new BitSet();

    IncomingMessage(Address from, int count) {
        this.from = from;
        this.count = count;
    }

    int size() {
        return parts.size();
    }

    void add(int index, byte[] part) {
        parts.put(index, part);
        received.set(index);
    }

    void writeReceipt(ByteWriter out) {
        int contiguous = received.nextClearBit(0);
        out.varint(contiguous)
                .raw(received.get(contiguous, contiguous + OutgoingMessage.MAX_WINDOW)
                        .toByteArray());
    }

    byte[] join() {
        int bytes = 0;
        for (byte[] part : parts.values()) {
            bytes += part.length;
        }
        ByteBuffer whole = ByteBuffer.allocate(bytes);
        for (int i = 0; i < count; i++) {
            whole.put(requireNonNull(parts.get(i)));
        }
        return whole.array();
    }
}
