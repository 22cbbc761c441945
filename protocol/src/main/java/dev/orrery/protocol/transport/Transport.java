package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.trust.Signer;
import java.util.BitSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Messages between hosts. One that fits a packet can go as a bare datagram; any other, and any that must arrive, goes
 * as an {@link OutgoingMessage} and is delivered whole. No run of an agent is given a message twice, however late a
 * copy comes. Messages are not ordered.
 */
public final class Transport {
    public static final int MAX_PACKET_BYTES = Channels.MAX_PACKET_BYTES;
    public static final int MAX_MESSAGE_BYTES = 40 << 20;

    /** {@link #deliver} gives up on a peer that has acknowledged nothing for this long. */
    public static final long GIVE_UP_MILLIS = 4_000;

    /** The mode of a cluster of zones. Each election of a mesh has a number above it. */
    public static final int ZONES = 0;

    private static final int DATAGRAM = 0;
    static final int PART = 1;
    static final int PART_FOR_RECEIPT = 2;
    private static final int RECEIPT = 3;
    private static final int NUMBERED_DATAGRAM = 4;

    private static final int MAX_PARTS = MAX_MESSAGE_BYTES / OutgoingMessage.PART_BYTES + 1;
    private static final int MAX_OUTGOING_MESSAGES = 16_384;
    private static final long MAX_OUTGOING_BYTES = 256L << 20;
    private static final int MAX_INCOMING_PARTS = 2 * MAX_PARTS;
    private static final long ASSEMBLY_MILLIS = 5_000;

    /** Where packets and news go. */
    public interface Listener {
        void transmit(Address to, byte[] packet);

        /** May throw {@link MalformedException}. */
        void message(Peer from, ByteReader message);

        void refused(Address by, Refusal reason);

        /** A handshake with the address was answered by this host. Behind a load balancer, the next may not be. */
        void reachedSelf(Address address);

        /** A message was dropped, because it is too large or too many are waiting to be sent. */
        default void overflowed(Address to) {}

        /** Asked for when a {@link HandshakeProbe} wants a {@link PeerProfile}; null to give none. */
        default @Nullable Status status() {
            return null;
        }
    }

    /**
     * What a {@link HandshakeProbe} may learn about this host.
     *
     * @param address the one that this host advertises
     * @param entryIds the ids of the entries in its catalog
     */
    public record Status(Address address, boolean joined, List<Long> removedKeyIds, List<Long> entryIds) {}

    private final Time time;
    private final Listener listener;
    private final Channels channels;
    private final Map<Long, OutgoingMessage> outgoing = new LinkedHashMap<>(2);
    private final Map<DeliveredMessages.Id, IncomingMessage> incoming = new LinkedHashMap<>(2);
    private final DeliveredMessages delivered;
    private long nextId;
    private long outgoingBytes;
    private int incomingParts;
    private final Task retransmission;

    /** @param mode hosts shake hands only if theirs is the same */
    public Transport(
            String name,
            long instance,
            int mode,
            Scheduler scheduler,
            Crypto crypto,
            Signer signer,
            Listener listener) {
        this.time = scheduler.time();
        this.retransmission = scheduler.task(TurnStep.TRANSMIT, this::retransmit);
        this.listener = listener;
        this.channels = new Channels(
                new HandshakePayloads(name, instance, mode, signer), time, crypto, listener, this::receivePlain);
        this.delivered = new DeliveredMessages(
                time, () -> channels.peers().map(AgentId::of).collect(Collectors.toSet()));
    }

    /**
     * Sets the cluster keys; handshakes start with the first. Peers that connected under any other key are shut out, as
     * are those whose certificates have been revoked.
     */
    public void admit(List<ClusterKey> ring) {
        channels.setKeys(ring);
    }

    /** Best effort. */
    public void send(Address to, byte[] message) {
        sendDatagram(to, message, false);
    }

    /** Best effort, to a peer that will reply; silence makes the channel shake hands again. */
    public void request(Address to, byte[] message) {
        sendDatagram(to, message, true);
    }

    /** Keeps trying until the peer has it or has been silent for some seconds. One that is too large, or finds the queue full, is dropped and reported. */
    public void deliver(Address to, byte[] message, Runnable onReceived) {
        if (message.length <= MAX_MESSAGE_BYTES
                && outgoing.size() < MAX_OUTGOING_MESSAGES
                && outgoingBytes + message.length <= MAX_OUTGOING_BYTES) {
            OutgoingMessage sending = new OutgoingMessage(nextId, to, message, onReceived, channels);
            outgoing.put(nextId++, sending);
            outgoingBytes += message.length;
            sending.start(time.now());
            retransmission.wakeAt(sending.retryAt());
        } else {
            listener.overflowed(to);
        }
    }

    public void deliver(Address to, byte[] message) {
        deliver(to, message, () -> {});
    }

    /** Whether a message of several packets is still on its way there. */
    public boolean sendingTo(Address address) {
        return outgoing.values().stream().anyMatch(sending -> sending.parts > 1 && sending.to.equals(address));
    }

    /** Whether a message of several packets is still arriving from there. */
    public boolean receivingFrom(Address address) {
        return incoming.values().stream().anyMatch(partial -> partial.from.equals(address));
    }

    /** Says which run of an agent is at an address, so that keys agreed with an earlier one are not tried first. */
    public void expect(Address address, long instance) {
        channels.expect(address, instance);
    }

    public int roundTripMillis(Address address) {
        return channels.roundTripMillis(address);
    }

    public void measured(Address address, long roundTripMillis) {
        channels.measured(address, roundTripMillis);
    }

    /** How many channels and unfinished messages are held. */
    public int backlog() {
        return channels.size() + outgoing.size() + incoming.size();
    }

    /** Throws {@link MalformedException} for garbage. */
    public void receive(Address from, byte[] packet) {
        if (packet.length <= MAX_PACKET_BYTES) {
            channels.receive(from, packet);
        }
    }

    /** Sends again what is overdue, and returns when it next has work. */
    private long retransmit() {
        long now = time.now();
        long dueAt = Time.NEVER;
        for (Iterator<OutgoingMessage> all = outgoing.values().iterator(); all.hasNext(); ) {
            OutgoingMessage sending = all.next();
            if (now >= sending.retryAt() && !sending.retry(now)) {
                all.remove();
                outgoingBytes -= sending.bytes();
            } else {
                dueAt = Math.min(dueAt, sending.retryAt());
            }
        }
        for (Iterator<IncomingMessage> all = incoming.values().iterator(); all.hasNext(); ) {
            IncomingMessage partial = all.next();
            if (time.since(partial.heardAt) >= ASSEMBLY_MILLIS) {
                all.remove();
                incomingParts -= partial.size();
            } else {
                dueAt = Math.min(dueAt, partial.heardAt + ASSEMBLY_MILLIS);
            }
        }
        return dueAt;
    }

    /** A datagram that will go twice is numbered, so that the peer can drop the second copy. */
    private void sendDatagram(Address to, byte[] message, boolean expectReply) {
        boolean numbered = message.length < Channels.MAX_PLAIN_BYTES && channels.sendsTwice(to);
        ByteWriter out =
                numbered ? new ByteWriter().u8(NUMBERED_DATAGRAM).varint(nextId++) : new ByteWriter().u8(DATAGRAM);
        if (out.size() + message.length > Channels.MAX_PLAIN_BYTES) {
            deliver(to, message);
        } else {
            channels.send(to, out.raw(message).toByteArray(), expectReply);
        }
    }

    private void receiveNumbered(Peer from, ByteReader in) {
        DeliveredMessages.Id id = new DeliveredMessages.Id(AgentId.of(from), in.varint());
        if (!delivered.isDelivered(id) && !delivered.isTooOld(id)) {
            delivered.add(id);
            listener.message(from, in);
        }
    }

    private void receivePlain(Peer from, byte[] plain) {
        ByteReader in = new ByteReader(plain);
        int kind = in.u8();
        switch (kind) {
            case DATAGRAM -> listener.message(from, in);
            case NUMBERED_DATAGRAM -> receiveNumbered(from, in);
            case PART, PART_FOR_RECEIPT -> receivePart(from, in, kind == PART_FOR_RECEIPT);
            case RECEIPT -> receiveReceipt(from, in);
            default -> throw new MalformedException("unknown kind of packet " + kind);
        }
    }

    private void receivePart(Peer from, ByteReader in, boolean wantsReceipt) {
        DeliveredMessages.Id id = new DeliveredMessages.Id(AgentId.of(from), in.varint());
        int count = in.upTo(MAX_PARTS);
        int index = in.upTo(count - 1);
        ByteWriter receipt = new ByteWriter().u8(RECEIPT).varint(id.number());
        if (delivered.isDelivered(id)) {
            channels.reply(from, receipt.varint(count).toByteArray());
            return;
        }
        IncomingMessage partial = incoming.get(id);
        if (partial == null) {
            if (delivered.isTooOld(id)) {
                return;
            }
            partial = new IncomingMessage(from.address(), count);
        } else if (partial.count != count) {
            throw new MalformedException("the parts of a message disagree on their number");
        }
        if (count > 1 && !hasRoomFor(id)) {
            return;
        }
        incomingParts -= partial.size();
        partial.add(index, in.rest());
        partial.heardAt = time.now();
        boolean whole = partial.size() == count;
        if (wantsReceipt || whole) {
            partial.writeReceipt(receipt);
            channels.reply(from, receipt.toByteArray());
        }
        if (whole) {
            incoming.remove(id);
            delivered.add(id);
            listener.message(from, new ByteReader(partial.join()));
        } else {
            incoming.put(id, partial);
            incomingParts += partial.size();
            retransmission.wakeAt(time.now() + ASSEMBLY_MILLIS);
        }
    }

    /** The oldest message may always grow, so that a full buffer drains instead of jamming. */
    private boolean hasRoomFor(DeliveredMessages.Id id) {
        return incomingParts < MAX_INCOMING_PARTS
                || incoming.keySet().iterator().next().equals(id);
    }

    private void receiveReceipt(Peer from, ByteReader in) {
        long id = in.varint();
        int contiguous = in.upTo(MAX_PARTS);
        OutgoingMessage sending = outgoing.get(id);
        if (sending == null || !sending.to.equals(from.address())) {
            return;
        }
        if (sending.acknowledge(contiguous, BitSet.valueOf(in.rest()), time.now())) {
            outgoing.remove(id);
            outgoingBytes -= sending.bytes();
        } else {
            retransmission.wakeAt(sending.retryAt());
        }
    }
}
