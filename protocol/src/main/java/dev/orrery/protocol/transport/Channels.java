package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Hashes;
import dev.orrery.base.MalformedException;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Encrypted datagrams to any address, with handshakes made on demand.
 *
 * <pre>
 * HELLO    type, first handshake message
 * WELCOME  type, initiator's slot, tag, second handshake message
 * REFUSE   type, reason, the hello's last eight bytes
 * DATA     type, receiver's slot, counter, ciphertext
 * </pre>
 *
 * The first byte holds the format version and the type. Each handshake message carries its sender's
 * {@linkplain HandshakePayloads introduction}. Nothing here has a timer: callers that need an answer send again, and a channel
 * that stays unanswered shakes hands anew, as it must once its peer restarts.
 *
 * <p>No packet costs curve arithmetic until a hash has shown that a holder of the cluster key made it. A hello then costs
 * it {@linkplain HelloCache once}, under a limit for all hellos. A welcome costs it once for each dial of this host's own, so
 * no flood stops this host from dialling.
 */
final class Channels {
    static final int VERSION = 2;
    static final int MAX_PACKET_BYTES = 1200;

    /** What is left after the type, the slot, the counter and the tag. */
    static final int MAX_PLAIN_BYTES = MAX_PACKET_BYTES - 1 - 2 - 5 - Crypto.TAG_BYTES;

    static final int HELLO = VERSION << 4 | 1;
    private static final int WELCOME = VERSION << 4 | 2;
    private static final int REFUSE = VERSION << 4 | 3;
    private static final int DATA = VERSION << 4 | 4;
    private static final int MIN_HELLO_BYTES = 58;
    private static final int ECHO_BYTES = 8;
    private static final int MAX_CHANNELS = 4000;
    private static final int MAX_WAITING_PACKETS = 32;
    private static final long HELLO_RETRY_MILLIS = 90;
    private static final long DIAL_MILLIS = 8_000;
    private static final long REDIAL_MILLIS = 400;
    private static final long MIN_SESSION_MILLIS = 2_000;

    /** A round trip that was timed across a peer's pause must not keep a query from it once it has restarted. */
    private static final long MAX_REDIAL_MILLIS = 950;

    private final HandshakePayloads payloads;
    private final Time time;
    private final Crypto crypto;
    private final Transport.Listener listener;
    private final BiConsumer<Peer, byte[]> receiver;
    private final Map<Address, Channel> channels = new LinkedHashMap<>(4, 0.75f, true);
    private final Map<Integer, Address> dialled = new HashMap<>(2);
    private final SessionTable sessions = new SessionTable();
    private final TokenBucket handshakes = new TokenBucket(500, 500);
    private final HelloCache helloCache;

    /** By reason, since a peer needs to hear that its key is another before it tries its next, whatever junk comes. */
    private final Map<Refusal, TokenBucket> refusals = new HashMap<>(2);

    private byte @Nullable [] question;
    private List<ClusterKey> ring;

    Channels(
            HandshakePayloads payloads,
            Time time,
            Crypto crypto,
            Transport.Listener listener,
            BiConsumer<Peer, byte[]> receiver) {
        this.payloads = payloads;
        this.ring = crypto.givenKeys();
        this.time = time;
        this.helloCache = new HelloCache(time);
        this.crypto = crypto;
        this.listener = listener;
        this.receiver = receiver;
    }

    /** Takes a new ring, and drops the sessions that it or a revocation rules out. */
    void admit(List<ClusterKey> newRing) {
        boolean moved = !newRing.isEmpty() && (ring.isEmpty() || !newRing.get(0).equals(ring.get(0)));
        ring = newRing;
        for (Channel channel : channels.values()) {
            if (channel.dial != null && !ring.contains(channel.dial.key)) {
                hangUp(channel);
            }
            if (isBarred(channel.current)) {
                promote(channel, null);
            }
            if (channel.previous != null && isBarred(channel.previous)) {
                sessions.release(channel.previous.localSlot);
                channel.previous = null;
            }
            channel.keyIndex = moved ? 0 : channel.keyIndex;
            if (moved && channel.current != null) {
                channel.current.outdated = !channel.current.clusterKey.equals(ring.get(0));
            }
        }
    }

    void send(Address to, byte[] plain, boolean expectReply) {
        if (ring.isEmpty()) {
            return;
        }
        Channel channel = channel(to);
        Session session = channel.current;
        if (session != null) {
            listener.transmit(to, session.seal(DATA, plain));
        }
        if (session == null || isInDoubt(channel, session)) {
            List<byte[]> waiting = dial(to, channel).waiting;
            if (waiting.size() == MAX_WAITING_PACKETS) {
                waiting.remove(0);
            }
            waiting.add(plain);
        }
        if (expectReply) {
            channel.awaitingSince = Math.min(channel.awaitingSince, time.now());
        }
    }

    /** Whether a packet sent now would go twice: by the session that there is, and by the next. */
    boolean sendsTwice(Address to) {
        Channel channel = channels.get(to);
        return channel != null && channel.current != null && isInDoubt(channel, channel.current);
    }

    /** Has each hello carry a question for a {@link PeerProfile}. */
    void ask(byte[] question) {
        this.question = question;
    }

    Stream<Peer> peers() {
        return sessions.peers();
    }

    /** Sends to the very run of an agent that has just been heard, and never to a later one at its address. */
    void reply(Peer to, byte[] plain) {
        Channel channel = channel(to.address());
        Session session =
                channel.current != null && channel.current.peer.equals(to) ? channel.current : channel.previous;
        if (session != null && session.peer.equals(to)) {
            listener.transmit(to.address(), session.seal(DATA, plain));
        }
    }

    /** Drops the keys for an address if they were agreed with some other run of an agent than this one. */
    void expect(Address address, long peerInstance) {
        Channel channel = channels.get(address);
        if (channel != null && channel.current != null && channel.current.peer.instance() != peerInstance) {
            promote(channel, null);
        }
    }

    int roundTripMillis(Address address) {
        return channel(address).roundTripMillis();
    }

    void measured(Address address, long roundTripMillis) {
        channel(address).measured(roundTripMillis);
    }

    int size() {
        return channels.size();
    }

    /** Throws {@link MalformedException} for garbage, before it has changed anything. */
    void receive(Address from, byte[] packet) {
        ByteReader in = new ByteReader(packet);
        int type = in.u8();
        if (type == DATA) {
            receiveData(from, in, packet);
        } else if (type == WELCOME) {
            receiveWelcome(in);
        } else if ((type & 0xF) == (REFUSE & 0xF)) {
            receiveRefusal(from, in);
        } else if ((type & 0xF) == (HELLO & 0xF) && packet.length >= MIN_HELLO_BYTES) {
            if (type == HELLO) {
                receiveHello(from, in, packet);
            } else {
                refuse(from, packet, Refusal.OTHER_VERSION);
            }
        }
    }

    private void receiveData(Address from, ByteReader in, byte[] packet) {
        Session session = sessions.at(in.upTo(SessionTable.MAX_SLOT));
        byte[] plain = session == null ? null : session.open(in.varint(), packet, in.position());
        if (session == null || plain == null || (!session.confirmed && isBarred(session))) {
            return;
        }
        if (!session.confirmed) {
            session.confirm(from);
            helloCache.confirmed(session.helloHash);
            promote(channel(from), session);
        }
        channel(session.peer.address()).awaitingSince = Time.NEVER;
        receiver.accept(session.peer, plain);
    }

    private void receiveHello(Address from, ByteReader in, byte[] packet) {
        long hash = Hashes.of(packet);
        if (helloCache.contains(hash)) {
            byte[] reply = helloCache.repeat(hash, from);
            if (reply != null) {
                listener.transmit(from, reply);
            }
            return;
        }
        if (handshakes.solventAt(time.now()) > time.now()) {
            return;
        }
        byte[] hello = in.rest();
        Crypto.Response response = crypto.respond(hello, ring);
        if (response instanceof Crypto.Refused refused) {
            refuse(from, packet, refused.reason());
        } else if (response instanceof Crypto.Greeted greeted) {
            handshakes.spend(payloads.cost(), time.now());
            helloCache.add(hash, from);
            byte[] reply = answer(from, greeted, hello, hash);
            helloCache.answered(hash, reply);
            listener.transmit(from, reply);
        }
    }

    private byte[] answer(Address from, Crypto.Greeted greeted, byte[] hello, long helloHash) {
        HandshakePayloads.Verdict verdict = payloads.read(greeted.letter());
        if (verdict instanceof HandshakePayloads.Unwelcome unwelcome) {
            listener.refused(from, unwelcome.reason().seenFromHere());
            return refusal(hello, unwelcome.reason());
        }
        HandshakePayloads.Known peer = (HandshakePayloads.Known) verdict;
        int slot = sessions.reserve();
        try {
            Crypto.Accepted accepted = greeted.accept().apply(payloads.own(slot, profileFor(peer)));
            // A host of another mode is welcomed all the same, since that is how it finds out.
            if (sharesMode(from, peer)) {
                Session session = new Session(from, peer, slot, greeted.key(), accepted.keys(), time.now());
                session.helloHash = helloHash;
                sessions.put(session);
            }
            ByteWriter body = new ByteWriter()
                    .raw(greeted.key().tag(hello, accepted.welcome()))
                    .raw(accepted.welcome());
            return frame(WELCOME, peer.slot(), body.toByteArray());
        } finally {
            if (sessions.at(slot) == null) {
                sessions.release(slot);
            }
        }
    }

    private byte @Nullable [] profileFor(HandshakePayloads.Known peer) {
        byte[] asked = peer.note();
        Transport.Status status = asked == null ? null : listener.status();
        if (asked == null || status == null) {
            return null;
        }
        Stream<Long> known = Stream.of(
                        ring.stream().map(ClusterKey::id).toList(), status.removedKeyIds(), crypto.formerKeyIds())
                .flatMap(List::stream);
        return new PeerProfile(status.address(), status.joined(), PeerProfile.asksAboutAny(asked, known)).encode();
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
        Channel.Dial dial = channel.dial;
        byte[] tag = in.raw(ClusterKey.TAG_BYTES);
        byte[] welcome = in.rest();
        if (MessageDigest.isEqual(tag, dial.key.tag(dial.initiation.hello(), welcome))) {
            try {
                finish(address, channel, dial, welcome);
            } finally {
                hangUp(channel);
            }
        }
    }

    private void finish(Address address, Channel channel, Channel.Dial dial, byte[] welcome) {
        Crypto.Agreement agreement = dial.initiation.finish(welcome);
        if (agreement == null) {
            return;
        }
        HandshakePayloads.Verdict verdict = payloads.read(agreement.letter());
        if (verdict instanceof HandshakePayloads.Unwelcome unwelcome) {
            listener.refused(address, unwelcome.reason().seenFromHere());
        }
        if (!(verdict instanceof HandshakePayloads.Known peer) || !sharesMode(address, peer)) {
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

    private void establish(Address address, Channel channel, Channel.Dial dial, Session session) {
        session.confirmed = true;
        sessions.put(session);
        dialled.remove(dial.slot);
        channel.dial = null;
        channel.awaitingSince = Time.NEVER;
        if (dial.sentAt == dial.startedAt) {
            channel.measured(time.since(dial.sentAt));
        }
        promote(channel, session);
        dial.waiting.forEach(plain -> listener.transmit(address, session.seal(DATA, plain)));
    }

    /** The reply is far smaller than the hello, so it amplifies nothing. */
    private void refuse(Address to, byte[] hello, Refusal reason) {
        if (refusals.computeIfAbsent(reason, unused -> new TokenBucket(20, 10)).take(time.now())) {
            listener.transmit(to, refusal(hello, reason));
        }
    }

    private void receiveRefusal(Address from, ByteReader in) {
        Refusal reason = in.oneOf(List.of(Refusal.values()));
        Channel channel = channels.get(from);
        Channel.Dial dial = channel == null ? null : channel.dial;
        if (channel == null || dial == null || !Arrays.equals(in.rest(), echo(dial.initiation.hello()))) {
            return;
        }
        if (reason == Refusal.OTHER_KEY && ring.size() > 1) {
            // One of the two may have missed a change of keys.
            channel.keyIndex = (channel.keyIndex + 1) % ring.size();
            hangUp(channel);
            if (channel.keyIndex > 0) {
                dial(from, channel).waiting.addAll(dial.waiting);
                return;
            }
        }
        listener.refused(from, reason);
    }

    private Channel.Dial dial(Address to, Channel channel) {
        Channel.Dial dial = channel.dial;
        if (dial == null || time.since(dial.startedAt) > DIAL_MILLIS) {
            hangUp(channel);
            int slot = sessions.reserve();
            ClusterKey key = ring.get(channel.keyIndex % ring.size());
            dial = new Channel.Dial(slot, key, crypto.initiate(key, payloads.own(slot, question)), time.now());
            channel.dial = dial;
            dialled.put(slot, to);
        }
        if (time.since(dial.sentAt) >= HELLO_RETRY_MILLIS) {
            dial.sentAt = time.now();
            listener.transmit(
                    to, new ByteWriter().u8(HELLO).raw(dial.initiation.hello()).toByteArray());
        }
        return dial;
    }

    private void hangUp(Channel channel) {
        if (channel.dial != null) {
            dialled.remove(channel.dial.slot);
            sessions.release(channel.dial.slot);
            channel.dial = null;
        }
    }

    private void promote(Channel channel, @Nullable Session session) {
        if (channel.previous != null) {
            sessions.release(channel.previous.localSlot);
        }
        channel.previous = channel.current;
        channel.current = session;
    }

    private Channel channel(Address address) {
        Channel channel = channels.computeIfAbsent(address, unused -> new Channel());
        if (channels.size() > MAX_CHANNELS) {
            Iterator<Channel> leastUsed = channels.values().iterator();
            Channel evicted = leastUsed.next();
            leastUsed.remove();
            hangUp(evicted);
            promote(evicted, null);
            promote(evicted, null);
        }
        return channel;
    }

    /** A peer that is merely overloaded must not be given handshake after handshake. */
    private boolean isInDoubt(Channel channel, Session session) {
        long patienceMillis = Math.min(MAX_REDIAL_MILLIS, REDIAL_MILLIS + 2L * channel.roundTripMillis());
        boolean unanswered = time.since(channel.awaitingSince) > patienceMillis;
        return session.wornOut() || (unanswered && time.since(session.createdAt) > MIN_SESSION_MILLIS);
    }

    /** Reports a peer whose mode or election is another. */
    private boolean sharesMode(Address address, HandshakePayloads.Known peer) {
        Refusal difference = payloads.otherMode(peer);
        if (difference != null) {
            listener.refused(address, difference);
        }
        return difference == null;
    }

    private boolean isBarred(@Nullable Session session) {
        return session != null && (!ring.contains(session.clusterKey) || payloads.isRevoked(session.certificate));
    }

    private static byte[] refusal(byte[] hello, Refusal reason) {
        return frame(REFUSE, reason.ordinal(), echo(hello));
    }

    private static byte[] frame(int type, int number, byte[] body) {
        return new ByteWriter().u8(type).varint(number).raw(body).toByteArray();
    }

    private static byte[] echo(byte[] hello) {
        return Arrays.copyOfRange(hello, hello.length - ECHO_BYTES, hello.length);
    }
}
