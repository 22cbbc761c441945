package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.protocol.transport.Channel.Dial;
import dev.orrery.protocol.transport.HandshakePayloads.PeerIdentity;
import dev.orrery.protocol.transport.HandshakePayloads.Rejected;
import dev.orrery.protocol.transport.HandshakePayloads.Verdict;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Encrypted {@link Packets} to any address, with handshakes made on demand. Each handshake message carries its sender's
 * {@linkplain HandshakePayloads identity}. Nothing here has a timer. Callers that need an answer send again, and a
 * channel that gets none starts a new handshake (it dials), as it must after its peer restarts.
 *
 * <p>Welcomes are outside the {@link HandshakeResponder}'s rate limit, since there is only one for each dial. So a flood
 * cannot stop this host from dialling.
 */
final class Channels {

    private static final int MAX_CHANNELS = 4000;
    private static final int MAX_WAITING_PACKETS = 32;
    private static final long HELLO_RETRY_MILLIS = 90;
    private static final long DIAL_MILLIS = 8_000;
    private static final long REDIAL_MILLIS = 400;
    private static final long MIN_SESSION_MILLIS = 2_000;

    /** A round trip measured while the peer was paused is too long, and must not delay dialling after its restart. */
    private static final long MAX_QUEUEING_MILLIS = 275;

    private static final Channel UNKNOWN = new Channel();

    /** Takes what the sessions bring. */
    interface Receiver {
        /** May throw {@link MalformedException}. */
        void receive(Session session, long number, byte[] frames);

        /** An address has a new session to send in. */
        default void connected(Address address) {}
    }

    private final HandshakePayloads payloads;
    private final Time time;
    private final Crypto crypto;
    private final Transport.Listener listener;
    private final Receiver receiver;
    private final Map<Address, Channel> channels = new LinkedHashMap<>(4, 0.75f, true);
    private final Map<Integer, Address> dialled = new HashMap<>(2);
    private final SessionTable sessions = new SessionTable();

    private final HandshakeResponder responder;

    private Consumer<PeerIdentity> welcomeListener = peer -> {};
    private byte @Nullable [] question;
    private List<ClusterKey> ring;

    Channels(HandshakePayloads payloads, Time time, Crypto crypto, Transport.Listener listener, Receiver receiver) {
        this.payloads = payloads;
        this.ring = crypto.givenKeys();
        this.time = time;
        this.responder = new HandshakeResponder(payloads, time, crypto, listener, sessions);
        this.crypto = crypto;
        this.listener = listener;
        this.receiver = receiver;
    }

    /** Takes new cluster keys, and drops the sessions that they or a revocation rule out. */
    void setKeys(List<ClusterKey> newRing) {
        boolean primaryChanged =
                !newRing.isEmpty() && (ring.isEmpty() || !newRing.get(0).equals(ring.get(0)));
        ring = newRing;
        for (Channel channel : channels.values()) {
            if (channel.dial != null && !ring.contains(channel.dial.key)) {
                cancelDial(channel);
            }
            if (isForbidden(channel.current)) {
                makeCurrent(channel, null);
            }
            if (channel.previous != null && isForbidden(channel.previous)) {
                sessions.release(channel.previous.localSlot);
                channel.previous = null;
            }
            channel.keyIndex = primaryChanged ? 0 : channel.keyIndex;
            if (primaryChanged && channel.current != null) {
                channel.current.outdated = !channel.current.clusterKey.equals(ring.get(0));
            }
        }
    }

    /** Sends one packet's frames now, or when the handshake is done. */
    void send(Address to, byte[] frames, boolean expectReply) {
        if (ring.isEmpty()) {
            return;
        }
        Channel channel = channel(to);
        dropIfForgottenByPeer(channel);
        Session session = channel.current;
        if (session != null) {
            if (expectReply) {
                channel.expectEcho(session, time.now());
            }
            transmit(expectReply ? session : channel.answeringIn(session, time.now()), frames);
        }
        if (session == null || needsHandshake(channel, session)) {
            List<byte[]> waiting = dial(to, channel).waiting;
            if (waiting.size() == MAX_WAITING_PACKETS) {
                waiting.remove(0);
            }
            waiting.add(frames);
        }
        if (expectReply) {
            channel.expectReply(time.now());
        }
    }

    /** The session to send in, if there is one. It dials if there is none, or that one seems dead. */
    @Nullable
    Session connect(Address to, Channel channel) {
        dropIfForgottenByPeer(channel);
        if (!ring.isEmpty() && (channel.current == null || needsHandshake(channel, channel.current))) {
            dial(to, channel);
        }
        return channel.current;
    }

    /** When {@link #connect} would send the next hello. They come further apart the longer the peer is silent. */
    long nextHelloAt(Channel channel) {
        Dial dial = channel.dial;
        if (dial == null || ring.isEmpty()) {
            return time.now() + HELLO_RETRY_MILLIS;
        }
        // A peer that has a session is more likely dead or behind a queue than restarted, and hellos would only add to
        // a queue.
        long backOffMillis = (dial.sentAt - dial.startedAt) / (channel.current == null ? 8 : 2);
        return dial.sentAt + Math.max(HELLO_RETRY_MILLIS, backOffMillis);
    }

    /** Returns the packet's size. */
    int transmit(Session session, byte[] frames) {
        byte[] packet = session.seal(Packets.DATA, frames, time.now());
        Address to = session.peer.address();
        listener.transmit(peek(to).destination(to, time.now()), packet);
        return packet.length;
    }

    /** For reading only. It makes no channel for an address that has none. */
    Channel peek(Address address) {
        return channels.getOrDefault(address, UNKNOWN);
    }

    /** Whether a packet sent now would go twice: in the current session, and again after the new handshake. */
    boolean sendsTwice(Address to) {
        Channel channel = channels.get(to);
        return channel != null && channel.current != null && needsHandshake(channel, channel.current);
    }

    /** Has each hello carry a question for a {@link PeerProfile}. */
    void ask(byte[] question) {
        this.question = question;
    }

    /** Tells the listener who answered each handshake that this host began. */
    void onWelcome(Consumer<PeerIdentity> newListener) {
        welcomeListener = newListener;
    }

    Stream<Peer> peers() {
        return sessions.peers();
    }

    void dropSessions() {
        for (Channel channel : channels.values()) {
            cancelDial(channel);
            makeCurrent(channel, null);
        }
    }

    /** Drops the keys for an address if they were agreed with some other run of an agent than this one. */
    void expect(Address address, long peerInstance) {
        Channel channel = channels.get(address);
        if (channel != null && channel.current != null && channel.current.peer.instance() != peerInstance) {
            makeCurrent(channel, null);
        }
    }

    int size() {
        return channels.size();
    }

    /** Throws {@link MalformedException} for garbage, before it has changed anything. */
    void receive(Address from, byte[] packet) {
        ByteReader in = new ByteReader(packet);
        int type = in.u8();
        if (type == Packets.DATA) {
            receiveData(from, in, packet);
        } else if (type == Packets.WELCOME) {
            receiveWelcome(in);
        } else if (Packets.isRefusalOfAnyVersion(type)) {
            receiveRefusal(from, in);
        } else {
            Padding padding = type == Packets.PADDED ? Padding.read(packet) : new Padding(packet, false);
            if (Packets.isHelloOfAnyVersion(padding.packet())) {
                responder.receive(from, padding.packet(), padding.padsReply(), ring);
            }
        }
    }

    private void receiveData(Address from, ByteReader in, byte[] packet) {
        Session session = sessions.at(in.upTo(SessionTable.MAX_SLOT));
        long number = in.varint();
        byte[] plain = session == null ? null : session.open(number, packet, in.position(), time.now());
        if (session == null || plain == null || (!session.confirmed && isForbidden(session))) {
            return;
        }
        if (!session.confirmed) {
            session.confirm(from);
            responder.confirmed(session);
            makeCurrent(channel(from), session);
            receiver.connected(from);
        }
        Channel channel = channel(session.peer.address());
        if (session.received.isNewest(number)) {
            channel.heardFrom(from, session, time.now());
        }
        channel.heardIn(session, time.now());
        receiver.receive(session, number, plain);
    }

    private void receiveWelcome(ByteReader in) {
        Address address = dialled.get(in.upTo(SessionTable.MAX_SLOT));
        Channel channel = address == null ? null : channels.get(address);
        // What waits for a dial that is overdue is too old to send.
        if (address == null
                || channel == null
                || channel.dial == null
                || time.since(channel.dial.startedAt) > DIAL_MILLIS) {
            return;
        }
        Dial dial = channel.dial;
        byte[] tag = in.raw(ClusterKey.TAG_BYTES);
        byte[] welcome = in.raw(Math.max(0, in.remaining() - 1));
        int copy = in.u8();
        if (MessageDigest.isEqual(tag, dial.key.tag(dial.initiation.hello(), welcome))) {
            try {
                if (copy < dial.copiesSentAt.size()) {
                    channel.measured(dial.copiesSentAt.get(copy), time.now());
                }
                finish(address, channel, dial, welcome);
            } finally {
                cancelDial(channel);
            }
        }
    }

    private void finish(Address address, Channel channel, Dial dial, byte[] welcome) {
        Crypto.Agreement agreement = dial.initiation.finish(welcome);
        if (agreement == null) {
            return;
        }
        Verdict verdict = payloads.read(agreement.peerPayload());
        if (verdict instanceof Rejected rejected) {
            listener.refused(address, rejected.reason().seenFromHere());
            return;
        }
        PeerIdentity peer = (PeerIdentity) verdict;
        welcomeListener.accept(peer);
        if (!payloads.sharesMode(peer, reason -> listener.refused(address, reason))) {
            return;
        }
        if (payloads.isSelf(peer)) {
            listener.reachedSelf(address);
        } else {
            establish(
                    address,
                    channel,
                    dial,
                    new Session(address, peer, dial.slot, dial.key, agreement.keys(), time.now()));
        }
    }

    private void establish(Address address, Channel channel, Dial dial, Session session) {
        session.confirmed = true;
        sessions.put(session);
        dialled.remove(dial.slot);
        channel.dial = null;
        channel.awaitingSince = Time.NEVER;

        makeCurrent(channel, session);
        dial.waiting.forEach(frames -> transmit(session, frames));
        receiver.connected(address);
    }

    private void receiveRefusal(Address from, ByteReader in) {
        Refusal reason = Refusal.read(in);
        Channel channel = channels.get(from);
        Dial dial = channel == null ? null : channel.dial;
        if (channel == null || dial == null || !Arrays.equals(in.rest(), Packets.echo(dial.initiation.hello()))) {
            return;
        }
        if (reason == Refusal.OTHER_KEY && ring.size() > 1) {
            // One of the two may have missed a change of keys.
            channel.keyIndex = (channel.keyIndex + 1) % ring.size();
            cancelDial(channel);
            if (channel.keyIndex > 0) {
                dial(from, channel).waiting.addAll(dial.waiting);
                return;
            }
        }
        listener.refused(from, reason);
    }

    private Dial dial(Address to, Channel channel) {
        Dial dial = channel.dial;
        if (dial == null || time.since(dial.startedAt) > DIAL_MILLIS) {
            cancelDial(channel);
            int slot = sessions.reserve();
            ClusterKey key = ring.get(channel.keyIndex % ring.size());
            dial = new Dial(slot, key, crypto.initiate(key, payloads.own(slot, question)), time.now());
            channel.dial = dial;
            dialled.put(slot, to);
        }
        if (time.now() >= nextHelloAt(channel)) {
            dial.sentAt = time.now();
            ByteWriter hello = new ByteWriter().u8(Packets.HELLO).u8(dial.copiesSentAt.size());
            dial.copiesSentAt.add(time.now());
            listener.transmit(
                    channel.destination(to, time.now()),
                    hello.raw(dial.initiation.hello()).toByteArray());
        }
        return dial;
    }

    private void dropIfForgottenByPeer(Channel channel) {
        if (channel.current != null && channel.current.isForgottenByPeer(time.now())) {
            makeCurrent(channel, null);
        }
    }

    private void cancelDial(Channel channel) {
        if (channel.dial != null) {
            dialled.remove(channel.dial.slot);
            sessions.release(channel.dial.slot);
            channel.dial = null;
        }
    }

    private void makeCurrent(Channel channel, @Nullable Session session) {
        if (channel.previous != null) {
            sessions.release(channel.previous.localSlot);
        }
        channel.previous = channel.current;
        channel.current = session;
    }

    Channel channel(Address address) {
        Channel channel = channels.computeIfAbsent(address, unused -> new Channel());
        if (channels.size() > MAX_CHANNELS) {
            Iterator<Channel> leastUsed = channels.values().iterator();
            Channel evicted = leastUsed.next();
            leastUsed.remove();
            cancelDial(evicted);
            makeCurrent(evicted, null);
            makeCurrent(evicted, null);
        }
        return channel;
    }

    /** A young session is kept even if it gets no answer, or an overloaded peer would get handshake after handshake. */
    private boolean needsHandshake(Channel channel, Session session) {
        long patienceMillis = REDIAL_MILLIS
                + 2L
                        * Math.min(
                                channel.roundTrip.smoothedMillis(),
                                channel.roundTrip.minMillis() + MAX_QUEUEING_MILLIS);
        boolean unanswered = time.since(channel.awaitingSince) > patienceMillis;
        return session.needsNewKeys() || (unanswered && time.since(session.createdAt) > MIN_SESSION_MILLIS);
    }

    private boolean isForbidden(@Nullable Session session) {
        return session != null && (!ring.contains(session.clusterKey) || payloads.isRevoked(session.certificate));
    }
}
