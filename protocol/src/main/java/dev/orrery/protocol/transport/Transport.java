package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.MalformedException;
import dev.orrery.base.MemoryBudget;
import dev.orrery.base.Scheduler;
import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.trust.Signer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Messages between hosts. A small one can go as a bare datagram, at once and only once. Any other is {@linkplain #deliver delivered}:
 * it waits in the peer's {@link Outbox}, and goes in acknowledged parts, no faster than the path can take them. No run of an agent is
 * given a message twice, however late a copy comes, unless its sender allows that. Messages are not ordered.
 */
public final class Transport {
    public static final int MAX_PACKET_BYTES = Packets.MAX_PACKET_BYTES;
    public static final int MAX_MESSAGE_BYTES = 40 << 20;

    /** The mode of a cluster of zones. Each election of a mesh has a number above it. */
    public static final int ZONES = 0;

    private static final long REFUSAL_MILLIS = 60_000;
    private static final int MAX_REFUSALS = 1_024;
    private static final byte[] NOTHING = {};

    /** Where packets and news go. */
    public interface Listener {
        void transmit(Address to, byte[] packet);

        /** May throw {@link MalformedException}. */
        void message(Peer from, ByteReader message);

        void refused(Address by, Refusal reason);

        /** A handshake with the address was answered by this host. Behind a load balancer, the next may not be. */
        void reachedSelf(Address address);

        /** Hellos of another version keep coming. Nothing proves who sent them. */
        default void helloOfOtherVersion(Address from) {}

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

    public final RoundTrips roundTrips;

    /** {@link #deliver} gives up on a peer that has acknowledged nothing for this long, or for three timeouts if that is longer. */
    public final long giveUpMillis;

    private final Time time;
    private final Listener listener;
    private final Channels channels;
    private final Task task;
    private final Outboxes outboxes;
    private final ExpiringMap<Address, Transfer.Failure> refusals;
    private final Reassembler reassembler;

    /** The sessions that owe their peers an acknowledgement. */
    private final Set<Session> owing = new LinkedHashSet<>(2);

    /** @param mode hosts shake hands only if theirs is the same */
    public Transport(
            AgentId self,
            int mode,
            long failureTimeoutMillis,
            Scheduler scheduler,
            Crypto crypto,
            Signer signer,
            MemoryBudget memory,
            Listener listener) {
        this.giveUpMillis = failureTimeoutMillis * 4 / 3;
        this.time = scheduler.time();
        this.listener = listener;
        this.task = scheduler.task(TurnStep.TRANSMIT, this::transmit);
        this.channels = new Channels(
                new HandshakePayloads(self.name(), self.instance(), mode, signer),
                time,
                crypto,
                listener,
                new Arrivals());
        this.roundTrips = new RoundTrips(time, channels);
        this.refusals = new ExpiringMap<>(time, REFUSAL_MILLIS, MAX_REFUSALS);
        this.outboxes = new Outboxes(channels, time, memory, task, giveUpMillis);
        this.reassembler = new Reassembler(
                time,
                memory,
                task,
                new DeliveredMessages(
                        time, () -> channels.peers().map(AgentId::of).collect(Collectors.toSet())));
    }

    /**
     * Sets the cluster keys; handshakes start with the first. Peers that connected under any other key are shut out, as are
     * those whose certificates have been revoked.
     */
    public void admit(List<ClusterKey> ring) {
        channels.setKeys(ring);
    }

    /** Best effort. A message that does not fit a packet is delivered, as a {@link Priority#STATE}. */
    public void send(Address to, byte[] message) {
        sendDatagram(to, message, false);
    }

    /** The same, to a peer that will answer at once. The answer measures the round trip, and silence starts a new handshake. */
    public void request(Address to, byte[] message) {
        sendDatagram(to, message, true);
    }

    /** Keeps trying until the peer has the message, or it fails. The caller must not change the array. */
    public Transfer deliver(Address to, byte[] message, Priority priority) {
        OutgoingMessage transfer = outboxes.add(to, message, priority);
        transfer.onNoRoom(failure -> refusals.put(to, failure));
        if (!transfer.isOpen()) {
            listener.overflowed(to);
        }
        return transfer;
    }

    /** Shakes hands unless it has already, so that a later message need not wait for that. It tries only once. */
    public void connect(Address to) {
        Channel channel = channels.channel(to);
        if (channel.current == null && channel.dial == null) {
            channels.send(to, new byte[] {Frames.PADDING}, false);
        }
    }

    /** Why a message for that address was refused for lack of memory in the last minute; null if none was. */
    public Transfer.@Nullable Failure lateRefusal(Address address) {
        return refusals.get(address);
    }

    /** Whether a message of several packets is still on its way there. */
    public boolean sendingTo(Address address) {
        Outbox outbox = outboxes.get(address);
        return outbox != null && outbox.hasLongMessage();
    }

    /** Whether a message of several packets is arriving from there, and has not stalled. */
    public boolean receivingFrom(Address address) {
        long silentMillis = time.since(reassembler.lastPartAt(address));
        return silentMillis < giveUpMillis && silentMillis < giveUpMillis / 4 + 2L * replyTimeoutMillis(address);
    }

    /** The same from anywhere, of the messages whose first byte may pass the test. */
    public boolean receiving(IntPredicate firstByte) {
        return reassembler.senders(firstByte).anyMatch(this::receivingFrom);
    }

    /** Has the next packet to each peer begin with a handshake. Messages that are on their way go on in the new sessions. */
    public void dropSessions() {
        channels.dropSessions();
    }

    /** Says which run of an agent is at an address, so that keys agreed with an earlier one are not tried first. */
    public void expect(Address address, long instance) {
        channels.expect(address, instance);
    }

    /** Smoothed, and with any queueing on the way. It is 100 until it has been measured. */
    public int roundTripMillis(Address address) {
        return channels.peek(address).roundTrip.smoothedMillis();
    }

    /** The least of the last minute or two, which is what the path takes with empty queues. */
    public int minRoundTripMillis(Address address) {
        return channels.peek(address).roundTrip.minMillis();
    }

    /** How long an acknowledgement can take before something has probably been lost. */
    public int replyTimeoutMillis(Address address) {
        return channels.peek(address).roundTrip.timeoutMillis() + AckDelay.SHORT.millis;
    }

    /** When whoever is at the address last answered a packet, and so showed that it can both receive and send. */
    public long acknowledgedAt(Address address) {
        return channels.peek(address).acknowledgedAt;
    }

    /** The agent that this host last shook hands with at the address. */
    public @Nullable Peer peerAt(Address address) {
        Session session = channels.peek(address).current;
        return session == null ? null : session.peer;
    }

    /** Adds a round trip that the caller has measured by datagrams of its own. */
    public void measured(Address address, long roundTripMillis) {
        channels.channel(address).measured(time.now() - roundTripMillis, time.now());
        roundTrips.observe(channels.peek(address).roundTrip);
    }

    /** How many channels and unfinished messages are held. */
    public int backlog() {
        return channels.size() + outboxes.countMessages() + reassembler.countMessages();
    }

    /** Throws {@link MalformedException} for garbage. */
    public void receive(Address from, byte[] packet) {
        if (packet.length <= MAX_PACKET_BYTES) {
            channels.receive(from, packet);
        }
    }

    /** Messages go first, since they carry acknowledgements for nothing. */
    private long transmit() {
        long dueAt = Math.min(outboxes.run(), reassembler.expire());
        for (Iterator<Session> all = owing.iterator(); all.hasNext(); ) {
            Session session = all.next();
            if (time.now() >= session.received.acknowledgeAt()) {
                channels.transmit(session, NOTHING);
            }
            if (session.received.acknowledgeAt() == Time.NEVER) {
                all.remove();
            }
            dueAt = Math.min(dueAt, session.received.acknowledgeAt());
        }
        return dueAt;
    }

    /** A datagram that will go twice is numbered, so that the peer can drop the second copy. */
    private void sendDatagram(Address to, byte[] message, boolean expectReply) {
        ByteWriter out = new ByteWriter();
        if (message.length < Packets.MAX_PLAIN_BYTES / 2) {
            roundTrips.writeQueue(to, out);
        }
        if (message.length < Packets.MAX_PLAIN_BYTES && channels.sendsTwice(to)) {
            out.u8(Frames.NUMBERED).varint(outboxes.nextId());
        } else {
            out.u8(expectReply ? Frames.REQUEST : Frames.DATAGRAM);
        }
        if (out.size() + message.length > Packets.MAX_PLAIN_BYTES) {
            deliver(to, message, Priority.STATE);
        } else {
            channels.send(to, out.raw(message).toByteArray(), expectReply);
        }
    }

    /** Reads the frames of the packets that come. */
    private final class Arrivals implements Channels.Receiver {
        @Override
        public void connected(Address address) {
            roundTrips.observe(channels.peek(address).roundTrip);
            Outbox outbox = outboxes.get(address);
            if (outbox != null) {
                outbox.wake();
            }
        }

        /** Messages are handed on last, since an answer to one carries the acknowledgement of the whole packet. */
        @Override
        public void receive(Session session, long number, byte[] frames) {
            List<ByteReader> messages = new ArrayList<>(1);
            boolean wantsAck = false;
            AckDelay delay = AckDelay.SHORT;
            for (ByteReader in = new ByteReader(frames); in.remaining() > 0; ) {
                int type = in.u8();
                if (type >= Frames.ECHO) {
                    channels.channel(session.peer.address()).echoed(session, type & Frames.ECHO_MASK, time.now());
                } else if (type >= Frames.FIRST_WITH_LENGTH) {
                    receiveFrame(session, number, type, new ByteReader(in.bytes()), messages);
                    delay = type == Frames.ACK_NOW ? AckDelay.NONE : type == Frames.ACK_LATER ? AckDelay.LONG : delay;
                    wantsAck |= type <= Frames.ACK_LATER;
                } else {
                    receiveDatagram(session, number, type, in, messages);
                    break;
                }
            }
            roundTrips.observe(channels.peek(session.peer.address()).roundTrip);
            if (wantsAck) {
                acknowledge(session, delay);
            }
            outboxes.tellOutcomes();
            messages.forEach(message -> listener.message(session.peer, message));
        }

        private void receiveDatagram(Session session, long number, int type, ByteReader in, List<ByteReader> messages) {
            if (type == Frames.REQUEST) {
                session.received.wantEcho(number);
            }
            if (type <= Frames.REQUEST || (type == Frames.NUMBERED && reassembler.isFirst(session.peer, in.varint()))) {
                messages.add(in);
            }
        }

        private void receiveFrame(Session session, long number, int type, ByteReader in, List<ByteReader> messages) {
            Outbox outbox = outboxes.get(session.peer.address());
            if (type == Frames.WHOLE) {
                messages.add(in);
            } else if (type == Frames.PART) {
                Reassembler.Outcome outcome = reassembler.receivePart(session.peer, in);
                if (outcome instanceof Reassembler.Whole whole) {
                    messages.add(new ByteReader(whole.message()));
                } else if (outcome instanceof Reassembler.Refused refused) {
                    session.received.refuse(number);
                    channels.transmit(
                            session, Frames.about(refused.noRoom() ? Frames.REFUSE : Frames.EXPIRED, refused.id()));
                }
            } else if (type == Frames.QUEUE) {
                roundTrips.readQueue(session.peer.address(), in);
            } else if (type == Frames.CANCEL) {
                reassembler.cancel(session.peer, in.varint());
            } else if (type == Frames.ACK && outbox != null) {
                outbox.receiveAck(session, SentPackets.Ack.read(in));
            } else if ((type == Frames.REFUSE || type == Frames.EXPIRED) && outbox != null) {
                outbox.receiveRefusal(
                        in.varint(),
                        type == Frames.REFUSE ? Transfer.Failure.NO_ROOM_AT_PEER : Transfer.Failure.TIMED_OUT);
            }
        }

        private void acknowledge(Session session, AckDelay delay) {
            session.received.wantAcknowledgement(delay, time.now());
            if (session.received.isOverdue()) {
                channels.transmit(session, NOTHING);
            } else {
                owing.add(session);
                task.wakeAt(session.received.acknowledgeAt());
            }
        }
    }
}
