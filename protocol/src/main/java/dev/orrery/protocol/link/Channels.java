package dev.orrery.protocol.link;

import dev.orrery.protocol.support.Allowance;
import dev.orrery.protocol.support.Hashes;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import dev.orrery.sql.bytes.MalformedException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Encrypted datagrams to any address, with handshakes made on demand.
 *
 * <pre>
 * HELLO    type, initiator's slot, first handshake message
 * WELCOME  type, initiator's slot, second handshake message
 * REFUSE   type, reason, the hello's last eight bytes
 * DATA     type, receiver's slot, counter, ciphertext
 * </pre>
 *
 * The first byte holds the format version and the type. Each handshake message carries its sender's
 * {@linkplain Introductions introduction}. Nothing here has a timer: callers that need an answer send again, and a channel
 * that stays unanswered shakes hands anew, as it must once its peer restarts.
 */
final class Channels {
    static final int VERSION = 1;
    static final int MAX_PACKET_BYTES = 1200;

    /** What is left after the type, the slot, the counter and the tag. */
    static final int MAX_PLAIN_BYTES = MAX_PACKET_BYTES - 1 - 2 - 5 - Crypto.TAG_BYTES;

    private static final int HELLO = VERSION << 4 | 1;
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

    private final Introductions introductions;
    private final Time time;
    private final Crypto crypto;
    private final Transport.Listener listener;
    private final BiConsumer<Peer, byte[]> receiver;
    private final Map<Address, Channel> channels = new LinkedHashMap<>(4, 0.75f, true);
    private final Map<Integer, Address> dialled = new HashMap<>(2);
    private final Sessions sessions = new Sessions();
    private final Allowance handshakes = new Allowance(500, 500);
    private final Allowance refusals = new Allowance(20, 10);
    private List<ClusterKey> ring;

    Channels(
            Introductions introductions,
            Time time,
            Crypto crypto,
            Transport.Listener listener,
            BiConsumer<Peer, byte[]> receiver) {
        this.introductions = introductions;
        this.ring = crypto.givenKeys();
        this.time = time;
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
        long patienceMillis = Math.min(MAX_REDIAL_MILLIS, REDIAL_MILLIS + 2L * channel.roundTripMillis());
        boolean unanswered = time.since(channel.awaitingSince) > patienceMillis;
        // A peer that is merely overloaded must not be given handshake after handshake.
        if (session == null
                || session.wornOut()
                || (unanswered && time.since(session.createdAt) > MIN_SESSION_MILLIS)) {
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
            receiveData(in, packet);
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

    private void receiveData(ByteReader in, byte[] packet) {
        Session session = sessions.at(in.upTo(Sessions.MAX_SLOT));
        byte[] plain = session == null ? null : session.open(in.varint(), packet, in.position());
        if (session == null || plain == null || (!session.confirmed && isBarred(session))) {
            return;
        }
        Channel channel = channel(session.peer.address());
        channel.awaitingSince = Time.NEVER;
        if (!session.confirmed) {
            session.confirmed = true;
            session.exchange = null;
            promote(channel, session);
        }
        receiver.accept(session.peer, plain);
    }

    private void receiveHello(Address from, ByteReader in, byte[] packet) {
        int remoteSlot = in.upTo(Sessions.MAX_SLOT);
        long helloHash = Hashes.of(packet);
        byte[] repeat = sessions.welcomeFor(from, helloHash);
        if (repeat != null) {
            listener.transmit(from, repeat);
            return;
        }
        if (handshakes.solventAt(time.now()) > time.now()) {
            return;
        }
        Crypto.Response response = crypto.respond(in.rest(), ring);
        if (response instanceof Crypto.Refused refused) {
            refuse(from, packet, refused.reason());
        } else if (response instanceof Crypto.Greeted greeted) {
            handshakes.spend(introductions.cost(), time.now());
            Introductions.Verdict verdict = introductions.read(greeted.letter());
            if (verdict instanceof Introductions.Known peer) {
                welcome(from, greeted, peer, remoteSlot, helloHash);
            } else if (verdict instanceof Introductions.Unwelcome unwelcome) {
                listener.refused(from, unwelcome.reason().seenFromHere());
                refuse(from, packet, unwelcome.reason());
            }
        }
    }

    private void welcome(
            Address from, Crypto.Greeted greeted, Introductions.Known peer, int remoteSlot, long helloHash) {
        int slot = sessions.reserve();
        try {
            Crypto.Accepted accepted = greeted.accept().apply(introductions.own(slot));
            byte[] welcome = frame(WELCOME, remoteSlot, accepted.welcome());
            // A host of another mode is welcomed all the same, since that is how it finds out.
            if (sharesMode(from, peer)) {
                Session session = new Session(from, peer, slot, greeted.key(), accepted.keys(), time.now());
                session.exchange = new Session.Exchange(helloHash, welcome);
                sessions.put(session);
            }
            listener.transmit(from, welcome);
        } finally {
            if (sessions.at(slot) == null) {
                sessions.release(slot);
            }
        }
    }

    private void receiveWelcome(ByteReader in) {
        Address address = dialled.get(in.upTo(Sessions.MAX_SLOT));
        Channel channel = address == null ? null : channels.get(address);
        if (address == null || channel == null || channel.dial == null) {
            return;
        }
        if (handshakes.solventAt(time.now()) > time.now()) {
            return;
        }
        Channel.Dial dial = channel.dial;
        Crypto.Agreement agreement = dial.initiation.finish(in.rest());
        if (agreement == null) {
            handshakes.spend(1, time.now());
            return;
        }
        Introductions.Verdict verdict = introductions.read(agreement.letter());
        if (verdict instanceof Introductions.Unwelcome unwelcome) {
            listener.refused(address, unwelcome.reason().seenFromHere());
        }
        if (!(verdict instanceof Introductions.Known peer) || !sharesMode(address, peer)) {
            hangUp(channel);
        } else if (introductions.isSelf(peer)) {
            hangUp(channel);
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
        if (refusals.take(time.now())) {
            listener.transmit(to, frame(REFUSE, reason.ordinal(), echo(hello)));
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
            dial = new Channel.Dial(slot, key, crypto.initiate(key, introductions.own(slot)), time.now());
            channel.dial = dial;
            dialled.put(slot, to);
        }
        if (time.since(dial.sentAt) >= HELLO_RETRY_MILLIS) {
            dial.sentAt = time.now();
            listener.transmit(to, frame(HELLO, dial.slot, dial.initiation.hello()));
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

    /** Reports a peer whose mode or election is another. */
    private boolean sharesMode(Address address, Introductions.Known peer) {
        Refusal difference = introductions.otherMode(peer);
        if (difference != null) {
            listener.refused(address, difference);
        }
        return difference == null;
    }

    private boolean isBarred(@Nullable Session session) {
        return session != null && (!ring.contains(session.clusterKey) || introductions.isRevoked(session.certificate));
    }

    private static byte[] frame(int type, int number, byte[] body) {
        return new ByteWriter().u8(type).varint(number).raw(body).toByteArray();
    }

    private static byte[] echo(byte[] hello) {
        return Arrays.copyOfRange(hello, hello.length - ECHO_BYTES, hello.length);
    }
}
