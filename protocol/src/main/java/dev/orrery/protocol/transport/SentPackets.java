package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.Time;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;

/** The packets on their way to one peer that it has yet to acknowledge. It finds which were lost, as in RFC 9002, section 6. */
final class SentPackets {
    private static final int REORDERING_PACKETS = 3;
    private static final long NONE = -1;

    /** A peer that comes back is found within this time, unless a round trip takes longer. */
    private static final long MAX_BACK_OFF_MILLIS = 1_000;

    /** After this many timeouts in a row, a loss shows persistent congestion. */
    private static final int PERSISTENT_TIMEOUTS = 3;

    /** The contents of an ACK frame. */
    record Ack(long newest, long delayMillis, long absent) {
        static Ack read(ByteReader in) {
            return new Ack(in.varint(), in.upTo(Integer.MAX_VALUE), in.varint());
        }

        boolean covers(long number) {
            long behind = newest - number;
            return behind >= 0 && behind < Long.SIZE && (absent >>> behind & 1) == 0;
        }
    }

    record Packet(long number, long sentAt, int bytes, List<OutgoingMessage.Part> parts) {}

    private final Deque<Packet> inFlight = new ArrayDeque<>(2);
    private long bytes;
    private long newestAcknowledged = NONE;

    /** The packet whose loss last shrank the window, in case it turns up after all. */
    private long blamed = NONE;

    /** Whether it has, and so whether only time can show a loss, as in RFC 8985. */
    private boolean reorders;

    private long lastSentAt;
    private AckDelay lastAckDelay = AckDelay.SHORT;
    private int timeouts;

    long bytes() {
        return bytes;
    }

    int timeouts() {
        return timeouts;
    }

    void add(Packet packet, AckDelay ackDelay) {
        inFlight.add(packet);
        bytes += packet.bytes;
        lastSentAt = packet.sentAt;
        lastAckDelay = ackDelay;
    }

    /** Removes and returns the packets that it acknowledges, and tells the window of them and of any losses. */
    List<Packet> acknowledge(Ack ack, Channel path, long now) {
        List<Packet> acknowledged = new ArrayList<>(2);
        long bytesBefore = bytes;
        if (blamed != NONE && ack.covers(blamed)) {
            blamed = NONE;
            reorders = true;
            path.window().undoLoss();
        }
        for (Iterator<Packet> oldest = inFlight.iterator(); oldest.hasNext(); ) {
            Packet packet = oldest.next();
            if (packet.number > ack.newest) {
                break;
            }
            if (ack.covers(packet.number)) {
                oldest.remove();
                bytes -= packet.bytes;
                acknowledged.add(packet);
            }
            if (packet.number == ack.newest) {
                path.measured(packet.sentAt + Math.min(ack.delayMillis, now - packet.sentAt), now);
            }
        }
        if (!acknowledged.isEmpty()) {
            newestAcknowledged = Math.max(newestAcknowledged, acknowledged.get(acknowledged.size() - 1).number);
            acknowledged.forEach(
                    packet -> path.window().acknowledged(packet.bytes, packet.sentAt, bytesBefore, path.roundTrip));
            if (removeLost(path, now) && timeouts >= PERSISTENT_TIMEOUTS) {
                path.window().collapse();
            }
            timeouts = 0;
        }
        return acknowledged;
    }

    /** Has the parts of packets that later ones have overtaken sent again. Returns whether there were any. */
    boolean removeLost(Channel path, long now) {
        boolean any = false;
        while (lossAt(path.roundTrip) <= now) {
            Packet lost = inFlight.remove();
            bytes -= lost.bytes;
            lost.parts.forEach(OutgoingMessage.Part::sendAgain);
            blamed = path.window().lost(lost.sentAt, path.roundTrip, now) ? lost.number : blamed;
            any = true;
        }
        return any;
    }

    /** When the oldest packet will count as lost. */
    long lossAt(RoundTrip roundTrip) {
        Packet oldest = inFlight.peek();
        if (oldest == null || oldest.number > newestAcknowledged) {
            return Time.NEVER;
        }
        return !reorders && newestAcknowledged - oldest.number >= REORDERING_PACKETS
                ? Time.LONG_AGO
                : oldest.sentAt + roundTrip.lossDelayMillis();
    }

    /** When to send a probe, if nothing is acknowledged. Each timeout doubles the next. */
    long timeoutAt(RoundTrip roundTrip) {
        long millis = roundTrip.timeoutMillis();
        long backedOff = Math.min(millis << Math.min(timeouts, Short.SIZE), Math.max(millis, MAX_BACK_OFF_MILLIS));
        return inFlight.isEmpty() ? Time.NEVER : lastSentAt + backedOff + lastAckDelay.millis;
    }

    void timedOut() {
        timeouts++;
    }

    /** Has the oldest parts that are still wanted sent again, as a probe. Their packet may yet be acknowledged. */
    void repeatOldest() {
        oldestWanted().ifPresent(packet -> packet.parts.forEach(OutgoingMessage.Part::sendAgain));
    }

    /** The size of the packet that {@link #repeatOldest} would repeat. */
    int oldestBytes() {
        return oldestWanted().map(Packet::bytes).orElse(0);
    }

    private Optional<Packet> oldestWanted() {
        return inFlight.stream()
                .filter(packet -> packet.parts.stream().anyMatch(OutgoingMessage.Part::isWanted))
                .findFirst();
    }

    /** Stops waiting for acknowledgements, because the session has been replaced or nothing is left to send. What is wanted goes again. */
    void clear(Channel path) {
        if (timeouts >= PERSISTENT_TIMEOUTS) {
            path.window().restart();
        }
        inFlight.forEach(packet -> packet.parts.forEach(OutgoingMessage.Part::sendAgain));
        inFlight.clear();
        bytes = 0;
        newestAcknowledged = NONE;
        blamed = NONE;
        timeouts = 0;
    }
}
