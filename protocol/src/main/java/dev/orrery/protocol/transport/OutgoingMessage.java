package dev.orrery.protocol.transport;

import dev.orrery.base.ByteWriter;
import java.util.BitSet;
import java.util.Comparator;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A message in an {@link Outbox}: its parts, which of them are still to be sent, and which the peer has. */
final class OutgoingMessage implements Transfer {
    /** By priority, except that a tiny message may pass a long state. Within a priority, a message of one packet goes first. */
    static final Comparator<OutgoingMessage> SENDING_ORDER =
            (a, b) -> a.rank != b.rank ? Integer.compare(a.rank, b.rank) : Long.compare(a.order, b.order);

    /** A message this small costs a large state next to nothing by going first, and would otherwise wait for seconds. */
    private static final int TINY_BYTES = 300;

    private static final long DEFAULT_LIFE_MILLIS = 30_000;
    private static final long SLOWEST_BYTES_PER_MILLI = 2;
    private static final long NO_ID = -1;
    private static final byte[] NOTHING = {};

    /** What one frame carried. */
    record Part(OutgoingMessage message, int index) {
        boolean isWanted() {
            return message.open && !message.acknowledged.get(index);
        }

        void sendAgain() {
            if (isWanted()) {
                message.unsent.set(index);
                message.outbox.markReady(message);
            }
        }
    }

    final Priority priority;
    final long queuedAt;

    private final Outbox outbox;
    private final long order;
    private final int parts;
    private final BitSet unsent = new BitSet();
    private final BitSet acknowledged = new BitSet();
    private final int rank;
    private byte[] bytes;
    private Runnable onReceived = () -> {};
    private Consumer<Failure> onFailed = failure -> {};
    private Consumer<Failure> onNoRoom = failure -> {};
    private long id = NO_ID;
    private long deadline;
    private int partsAcknowledged;
    private boolean idempotent;
    private AckDelay ackDelay = AckDelay.SHORT;
    private boolean open = true;

    OutgoingMessage(Outbox outbox, long order, byte[] bytes, Priority priority, long now) {
        this.outbox = outbox;
        this.order = order;
        this.bytes = bytes;
        this.priority = priority;
        this.queuedAt = now;
        this.parts = Frames.countParts(bytes.length);
        this.deadline = now + DEFAULT_LIFE_MILLIS + bytes.length / SLOWEST_BYTES_PER_MILLI;
        this.rank = switch (priority) {
            case CONTROL -> parts == 1 ? 0 : 1;
            case STATE -> parts == 1 ? 2 : 4;
            case BULK -> bytes.length <= TINY_BYTES && outbox.tryPass(bytes.length) ? 3 : parts == 1 ? 5 : 6;
        };
        unsent.set(0, parts);
    }

    @Override
    public Transfer onReceived(Runnable listener) {
        onReceived = listener;
        return this;
    }

    @Override
    public Transfer onFailed(Consumer<Failure> listener) {
        onFailed = listener;
        return this;
    }

    @Override
    public Transfer deadline(long atMillis) {
        deadline = atMillis;
        outbox.expireBy(atMillis);
        return this;
    }

    @Override
    public Transfer idempotent() {
        idempotent = true;
        return this;
    }

    @Override
    public Transfer ackDelay(AckDelay longest) {
        ackDelay = longest;
        return this;
    }

    @Override
    public Transfer sendNow() {
        outbox.sendNow();
        return this;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public void cancel() {
        onReceived(() -> {}).onFailed(failure -> {});
        outbox.abandon(this);
    }

    long deadline() {
        return deadline;
    }

    long id() {
        return id;
    }

    boolean isLong() {
        return parts > 1;
    }

    /** Whether the peer may be holding some of its parts. */
    boolean isPartlySent() {
        return isLong() && id != NO_ID;
    }

    boolean hasUnsent() {
        return !unsent.isEmpty();
    }

    /** For the part that was written last. */
    AckDelay ackDelayOfPart() {
        if (!isLong()) {
            return ackDelay;
        }
        return hasUnsent() ? AckDelay.SHORT : AckDelay.NONE;
    }

    /**
     * Adds the next part to a packet; null if it does not fit.
     *
     * @param ids gives a message its id when it first goes, since a peer takes an id that is long overtaken for a late copy
     */
    @Nullable
    Part writeNext(ByteWriter packet, LongSupplier ids) {
        int index = unsent.nextSetBit(0);
        int offset = index * Frames.PART_BYTES;
        int length = Math.min(Frames.PART_BYTES, bytes.length - offset);
        if (packet.size() + Frames.PART_HEADER_BYTES + length > Frames.ROOM_BYTES) {
            return null;
        }
        if (idempotent && !isLong()) {
            packet.u8(Frames.WHOLE).bytes(bytes);
        } else {
            id = id == NO_ID ? ids.getAsLong() : id;
            byte[] header = new ByteWriter(Frames.PART_HEADER_BYTES)
                    .varint(id)
                    .varint(bytes.length)
                    .varint(index)
                    .toByteArray();
            packet.u8(Frames.PART).varint(header.length + length).raw(header).raw(bytes, offset, length);
        }
        unsent.clear(index);
        return new Part(this, index);
    }

    /** For a part that is wanted. Returns whether the peer now has them all. */
    boolean acknowledge(int index) {
        acknowledged.set(index);
        unsent.clear(index);
        return ++partsAcknowledged == parts;
    }

    /** For a peer that has restarted, and lost the parts that it had. */
    void startAgain() {
        acknowledged.clear();
        partsAcknowledged = 0;
        unsent.set(0, parts);
    }

    /** Returns its bytes, and lets go of them, since its sender or a packet in flight may keep this object. */
    byte[] close() {
        byte[] released = bytes;
        bytes = NOTHING;
        open = false;
        return released;
    }

    /** @param failure null if the peer has it */
    /** A listener of the transport's own, which is called before the sender's. */
    void onNoRoom(Consumer<Failure> listener) {
        onNoRoom = listener;
    }

    void tellOutcome(@Nullable Failure failure) {
        if (failure != null && failure != Failure.TIMED_OUT) {
            onNoRoom.accept(failure);
        }
        if (failure == null) {
            onReceived.run();
        } else {
            onFailed.accept(failure);
        }
    }
}
