package dev.orrery.protocol.transport;

import dev.orrery.base.MemoryBudget;
import java.util.BitSet;

/** A message of several parts on its way in. */
final class IncomingMessage {
    final Address from;
    final byte[] bytes;
    final MemoryBudget.Reservation memory;
    long heardAt;

    private final BitSet received = new BitSet();
    private int partsLeft;

    IncomingMessage(Address from, int size, MemoryBudget.Reservation memory) {
        this.from = from;
        this.bytes = new byte[size];
        this.memory = memory;
        this.partsLeft = Frames.countParts(size);
    }

    /** Returns whether the message is now whole. */
    boolean add(int index, byte[] part) {
        if (!received.get(index)) {
            received.set(index);
            System.arraycopy(part, 0, bytes, index * Frames.PART_BYTES, part.length);
            partsLeft--;
        }
        return partsLeft == 0;
    }
}
