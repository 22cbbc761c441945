package dev.orrery.protocol.transport;

import dev.orrery.base.MemoryBudget;
import java.util.BitSet;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** A message of several parts on its way in. */
final class IncomingMessage {
    /** The array is made once one part in this many has come, so that merely announcing a large message costs this host no time. */
    private static final int ALLOCATE_AT_ONE_IN = 32;

    final Address from;
    final int size;
    final MemoryBudget.Reservation memory;
    long heardAt;

    private final BitSet received = new BitSet();

    /** The parts that are not yet in the array, by their numbers. */
    private final Map<Integer, byte[]> uncopied = new TreeMap<>();

    private byte @Nullable [] bytes;
    private int partsLeft;

    IncomingMessage(Address from, int size, MemoryBudget.Reservation memory) {
        this.from = from;
        this.size = size;
        this.memory = memory;
        this.partsLeft = Frames.countParts(size);
    }

    /** True also if the first part has yet to come. */
    boolean mayBeginWith(IntPredicate firstByte) {
        byte[] start = bytes == null ? uncopied.get(0) : bytes;
        return start == null || !received.get(0) || firstByte.test(start[0]);
    }

    /** Returns the message once it is whole. */
    byte @Nullable [] add(int index, byte[] part) {
        if (!received.get(index)) {
            received.set(index);
            uncopied.put(index, part);
            partsLeft--;
        }
        if (bytes == null && uncopied.size() * ALLOCATE_AT_ONE_IN >= Frames.countParts(size)) {
            bytes = new byte[size];
        }
        byte[] whole = bytes;
        if (whole != null) {
            uncopied.forEach((at, early) -> System.arraycopy(early, 0, whole, at * Frames.PART_BYTES, early.length));
            uncopied.clear();
        }
        return partsLeft == 0 ? whole : null;
    }
}
