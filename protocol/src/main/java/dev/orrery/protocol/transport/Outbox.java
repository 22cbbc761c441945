package dev.orrery.protocol.transport;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import dev.orrery.protocol.transport.Transfer.Failure;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The messages that wait for one peer. It sends their parts as the congestion window allows, and again if they are lost. */
final class Outbox {
    /** A probe this small goes twice, which RFC 9002 allows, so that one more loss does not cost a doubled timeout. */
    private static final int SMALL_PROBE_BYTES = 300;

    private static final int OVERDRAFT_BYTES = 2 * Packets.MAX_PACKET_BYTES;

    private static final int MAX_PASSED_BYTES = 8 * Packets.MAX_PACKET_BYTES;

    /** Deadlines are checked no more often, since each check visits every message. */
    private static final long EXPIRY_GAP_MILLIS = 10;

    private final Outboxes owner;
    private final Channels channels;
    private final Time time;
    private final Address to;
    private final Set<OutgoingMessage> open = new LinkedHashSet<>(2);

    /** Those that have parts to send. */
    private final NavigableSet<OutgoingMessage> ready = new TreeSet<>(OutgoingMessage.SENDING_ORDER);

    private final SentPackets sent = new SentPackets();
    private final Map<Priority, Integer> openByPriority = new EnumMap<>(Priority.class);

    /** The one that the packets in flight went by. */
    private @Nullable Session session;

    private long dueAt = Time.LONG_AGO;
    private long expiryAt = Time.NEVER;
    private long progressAt = Time.LONG_AGO;
    private int longMessages;

    /** How many more bytes of tiny messages have been let past long ones than those have sent. */
    private int passedBytes;

    Outbox(Outboxes owner, Channels channels, Time time, Address to) {
        this.owner = owner;
        this.channels = channels;
        this.time = time;
        this.to = to;
    }

    boolean isEmpty() {
        return open.isEmpty();
    }

    int countMessages(Priority priority) {
        return openByPriority.getOrDefault(priority, 0);
    }

    boolean hasLongMessage() {
        return longMessages > 0;
    }

    /** Whether a new tiny message may pass a long state. Such messages get half of the path, so a flood cannot starve the state. */
    boolean tryPass(int bytes) {
        boolean passes = !hasLongMessage() || passedBytes < MAX_PASSED_BYTES;
        if (passes) {
            passedBytes = hasLongMessage() ? passedBytes + bytes : 0;
        }
        return passes;
    }

    void add(OutgoingMessage message) {
        open.add(message);
        openByPriority.merge(message.priority, 1, Integer::sum);
        longMessages += message.isLong() ? 1 : 0;
        expireBy(Math.min(message.deadline(), time.now() + owner.giveUpMillis));
        markReady(message);
    }

    void markReady(OutgoingMessage message) {
        ready.add(message);
        wake();
    }

    void expireBy(long millis) {
        expiryAt = Math.min(expiryAt, millis);
        wake();
    }

    void wake() {
        dueAt = Time.LONG_AGO;
        owner.wake();
    }

    void receiveAck(Session by, SentPackets.Ack ack) {
        if (!by.equals(session)) {
            return;
        }
        Channel path = channels.channel(to);
        for (SentPackets.Packet packet : sent.acknowledge(ack, path, time.now())) {
            progressAt = packet.parts().isEmpty() ? progressAt : time.now();
            path.acknowledgedAt = time.now();
            for (OutgoingMessage.Part part : packet.parts()) {
                if (part.isWanted() && part.message().acknowledge(part.index())) {
                    end(part.message(), null);
                }
            }
        }
        wake();
    }

    void receiveRefusal(long id, Failure why) {
        open.stream().filter(message -> message.id() == id).findAny().ifPresent(message -> end(message, why));
    }

    /** Gives a message up, and lets the peer free the parts that it has. */
    void abandon(OutgoingMessage message) {
        if (message.isOpen()) {
            if (message.isPartlySent() && channels.channel(to).current != null) {
                channels.send(to, Frames.about(Frames.CANCEL, message.id()), false);
            }
            end(message, Failure.TIMED_OUT);
        }
    }

    void sendNow() {
        if (!isEmpty()) {
            send(channels.channel(to));
        }
    }

    /** Does what is due, and returns when more will be. */
    long run() {
        if (time.now() >= dueAt) {
            Channel path = channels.channel(to);
            if (time.now() >= expiryAt) {
                expire(path);
            }
            dueAt = isEmpty() ? Time.NEVER : Math.min(expiryAt, send(path));
            if (isEmpty()) {
                sent.clear(path);
                path.dropUnusedWindow();
            }
        }
        return dueAt;
    }

    private void expire(Channel path) {
        long patienceMillis = Math.max(owner.giveUpMillis, 3L * path.roundTrip.timeoutMillis());
        expiryAt = Time.NEVER;
        for (OutgoingMessage message : List.copyOf(open)) {
            long endsAt = Math.min(message.deadline(), Math.max(message.queuedAt, progressAt) + patienceMillis);
            if (time.now() >= endsAt) {
                abandon(message);
            } else {
                expiryAt = Math.min(expiryAt, Math.max(endsAt, time.now() + EXPIRY_GAP_MILLIS));
            }
        }
    }

    private long send(Channel path) {
        long now = time.now();
        Session current = channels.connect(to, path);
        if (current == null) {
            return channels.nextHelloAt(path);
        }
        if (!current.equals(session)) {
            moveTo(current, path);
        }
        sent.removeLost(path, now);
        if (now >= sent.timeoutAt(path.roundTrip)) {
            probe(current, path);
        }
        CongestionWindow window = path.window();
        while (hasReady() && (mayOverdraw(window) || (window.hasRoom(sent.bytes()) && now >= window.pacedUntil()))) {
            sendPacket(current, path, false);
        }
        long pacedAt = hasReady() && window.hasRoom(sent.bytes()) ? window.pacedUntil() : Time.NEVER;
        long timerAt = Math.min(sent.lossAt(path.roundTrip), sent.timeoutAt(path.roundTrip));
        return Math.min(Math.min(pacedAt, timerAt), channels.sendsTwice(to) ? channels.nextHelloAt(path) : Time.NEVER);
    }

    /** A short control message does not wait for a window that other traffic has filled, which takes a round trip on every hop. */
    private boolean mayOverdraw(CongestionWindow window) {
        OutgoingMessage next = ready.first();
        return next.priority == Priority.CONTROL && !next.isLong() && window.hasRoom(sent.bytes() - OVERDRAFT_BYTES);
    }

    /**
     * The first probe repeats the oldest parts. If that too goes unanswered they may only be waiting in a queue, which more copies
     * would lengthen. So unless they are small, later probes are empty, and their acknowledgement shows what was lost.
     */
    private void probe(Session current, Channel path) {
        sent.timedOut();
        if (sent.timeouts() > 1 && sent.oldestBytes() > SMALL_PROBE_BYTES) {
            transmit(current, path, new ByteWriter(), List.of(), AckDelay.NONE);
            return;
        }
        sent.repeatOldest();
        if (sendPacket(current, path, true) <= SMALL_PROBE_BYTES) {
            sent.repeatOldest();
            sendPacket(current, path, true);
        }
    }

    private void moveTo(Session current, Channel path) {
        sent.clear(path);
        if (session != null && session.peer.instance() != current.peer.instance()) {
            open.forEach(OutgoingMessage::startAgain);
            ready.addAll(open);
        }
        session = current;
    }

    private boolean hasReady() {
        while (!ready.isEmpty() && !ready.first().hasUnsent()) {
            ready.pollFirst();
        }
        return !ready.isEmpty();
    }

    /** Fills a packet with the parts that come first, and returns its size. */
    private int sendPacket(Session current, Channel path, boolean probe) {
        ByteWriter frames = new ByteWriter();
        List<OutgoingMessage.Part> parts = new ArrayList<>(1);

        AckDelay delay = probe ? AckDelay.NONE : AckDelay.LONG;
        while (hasReady()) {
            OutgoingMessage.Part part = ready.first().writeNext(frames, owner::nextId);
            if (part == null) {
                break;
            }
            parts.add(part);
            if (part.message().isLong()) {
                passedBytes = Math.max(0, passedBytes - Frames.PART_BYTES);
            }
            delay = delay.min(part.message().ackDelayOfPart());
        }
        AckDelay allowed = path.window().longestAckDelay(sent.bytes() + frames.size());
        return transmit(current, path, frames, parts, delay.min(allowed));
    }

    private int transmit(
            Session current, Channel path, ByteWriter frames, List<OutgoingMessage.Part> parts, AckDelay delay) {
        if (delay != AckDelay.SHORT) {
            frames.u8(delay == AckDelay.NONE ? Frames.ACK_NOW : Frames.ACK_LATER)
                    .varint(0);
        }
        long number = current.nextNumber();
        int bytes = channels.transmit(current, frames.toByteArray());
        path.expectReply(time.now() + delay.millis);
        path.window().sent(bytes, path.roundTrip, time.now());
        sent.add(new SentPackets.Packet(number, time.now(), bytes, parts), delay);
        return bytes;
    }

    private void end(OutgoingMessage message, @Nullable Failure failure) {
        open.remove(message);
        openByPriority.merge(message.priority, -1, Integer::sum);
        ready.remove(message);
        longMessages -= message.isLong() ? 1 : 0;
        owner.ended(message, failure);
        wake();
    }
}
