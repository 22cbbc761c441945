package dev.orrery.protocol.transport;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Hashes;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import dev.orrery.protocol.transport.HandshakePayloads.PeerIdentity;
import dev.orrery.protocol.transport.HandshakePayloads.Rejected;
import dev.orrery.protocol.transport.HandshakePayloads.Verdict;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Answers the hellos of other hosts. No hello costs curve arithmetic until a hash has shown that a holder of the cluster key
 * made it. It then costs that only {@linkplain HelloCache once}, within a rate limit.
 */
final class HandshakeResponder {
    private final HandshakePayloads payloads;
    private final Time time;
    private final Crypto crypto;
    private final Transport.Listener listener;
    private final SessionTable sessions;
    private final TokenBucket handshakes = new TokenBucket(500, 500);
    private final HelloCache helloCache;

    /** Limited by reason, so that junk cannot use up the refusals that tell a peer to try its next key. */
    private final Map<Refusal, TokenBucket> refusals = new HashMap<>(2);

    /** By sender, the first byte and the length of its last hello of another version. */
    private final ExpiringMap<Address, Long> otherHellos = ExpiringMap.leastRecentlyUsed(64);

    HandshakeResponder(
            HandshakePayloads payloads, Time time, Crypto crypto, Transport.Listener listener, SessionTable sessions) {
        this.payloads = payloads;
        this.time = time;
        this.crypto = crypto;
        this.listener = listener;
        this.sessions = sessions;
        this.helloCache = new HelloCache(time);
    }

    /** The peer has used a session that this made. */
    void confirmed(Session session) {
        helloCache.confirmed(session.helloHash);
    }

    /** Takes a hello of any version. */
    void receive(Address from, byte[] packet, boolean padsReply, List<ClusterKey> ring) {
        if (packet[0] != Packets.HELLO) {
            refuse(from, packet, Refusal.OTHER_VERSION);
            // One stray packet in sixteen looks like a hello of some version, so only one that is repeated is reported.
            long shape = Hashes.of(packet[0], packet.length);
            if (Objects.equals(otherHellos.get(from), shape)) {
                listener.helloOfOtherVersion(from);
            }
            otherHellos.put(from, shape);
            return;
        }
        int copy = Byte.toUnsignedInt(packet[1]);
        byte[] hello = Arrays.copyOfRange(packet, 2, packet.length);
        long hash = Hashes.of(hello);
        if (helloCache.contains(hash)) {
            byte[] reply = helloCache.repeat(hash, from);
            if (reply != null) {
                listener.transmit(from, marked(reply, copy, padsReply));
            }
            return;
        }
        if (handshakes.solventAt(time.now()) > time.now()) {
            return;
        }
        Crypto.Response response = crypto.respond(hello, ring);
        if (response instanceof Crypto.Refused refused) {
            refuse(from, packet, refused.reason());
        } else if (response instanceof Crypto.AuthenticHello authentic) {
            handshakes.spend(payloads.cost(), time.now());
            helloCache.add(hash, from);
            byte[] reply = answer(from, authentic, hello, hash, ring);
            helloCache.answered(hash, reply);
            listener.transmit(from, marked(reply, copy, padsReply));
        }
    }

    /** A welcome says which copy of the hello it answers, or else the first round trip could not be measured. */
    private static byte[] marked(byte[] reply, int copy, boolean padded) {
        byte[] marked = reply[0] == Packets.WELCOME
                ? new ByteWriter().raw(reply).u8(copy).toByteArray()
                : reply;
        return padded ? Padding.add(marked, false) : marked;
    }

    private byte[] answer(
            Address from, Crypto.AuthenticHello authentic, byte[] hello, long helloHash, List<ClusterKey> ring) {
        Verdict verdict = payloads.read(authentic.peerPayload());
        if (verdict instanceof Rejected rejected) {
            listener.refused(from, rejected.reason().seenFromHere());
            return Packets.refusal(hello, rejected.reason());
        }
        PeerIdentity peer = (PeerIdentity) verdict;
        int slot = sessions.reserve();
        try {
            Crypto.Accepted accepted = authentic.accept().apply(payloads.own(slot, profileFor(peer, ring)));
            // A host of another mode is welcomed all the same, since that is how it finds out.
            if (payloads.sharesMode(peer, reason -> listener.refused(from, reason))) {
                Session session = new Session(from, peer, slot, authentic.key(), accepted.keys(), time.now());
                session.helloHash = helloHash;
                sessions.put(session);
            }
            return new ByteWriter()
                    .u8(Packets.WELCOME)
                    .varint(peer.slot())
                    .raw(authentic.key().tag(hello, accepted.welcome()))
                    .raw(accepted.welcome())
                    .toByteArray();

        } finally {
            if (sessions.at(slot) == null) {
                sessions.release(slot);
            }
        }
    }

    private byte @Nullable [] profileFor(PeerIdentity peer, List<ClusterKey> ring) {
        byte[] asked = peer.note();
        Transport.Status status = asked == null ? null : listener.status();
        if (asked == null || status == null) {
            return null;
        }

        Stream<Long> known = Stream.of(
                        ring.stream().map(ClusterKey::id).toList(),
                        status.removedKeyIds(),
                        crypto.formerKeyIds(),
                        status.entryIds())
                .flatMap(List::stream);
        return new PeerProfile(
                        status.address(),
                        status.joined(),
                        PeerProfile.asksAboutAny(asked, known),
                        !status.entryIds().isEmpty())
                .encode();
    }

    private void refuse(Address to, byte[] hello, Refusal reason) {
        if (refusals.computeIfAbsent(reason, unused -> new TokenBucket(20, 10)).take(time.now())) {
            listener.transmit(to, Packets.refusal(hello, reason));
        }
    }
}
