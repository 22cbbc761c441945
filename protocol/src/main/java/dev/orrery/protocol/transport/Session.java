package dev.orrery.protocol.transport;

import dev.orrery.base.ByteWriter;
import dev.orrery.protocol.trust.Certificate;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One agreed pair of keys, with its counter for sending and its replay window for receiving. */
final class Session {
    /** Far below what AES-GCM allows one key, and it keeps the counter to four bytes. */
    private static final long REKEY_AFTER_PACKETS = 1 << 27;

    Peer peer;
    final int localSlot;
    final long createdAt;
    final ClusterKey clusterKey;
    final @Nullable Certificate certificate;

    /** Whether the cluster has since moved to another key than the one that it was agreed under. */
    boolean outdated;

    /** Whether the peer has shown that it holds the keys. A hello alone does not: it may be a replay. */
    boolean confirmed;

    /** The hash of the hello that it answers, if the peer dialled. */
    long helloHash;

    final ReceivedPackets received = new ReceivedPackets();

    private final int remoteSlot;
    private final Crypto.Keys keys;
    private long sent;

    Session(
            Address address,
            HandshakePayloads.PeerIdentity identity,
            int localSlot,
            ClusterKey clusterKey,
            Crypto.Keys keys,
            long createdAt) {
        this.peer = new Peer(identity.name(), identity.instance(), address);
        this.certificate = identity.certificate();
        this.clusterKey = clusterKey;
        this.localSlot = localSlot;
        this.remoteSlot = identity.slot();
        this.keys = keys;
        this.createdAt = createdAt;
    }

    /** The hello may have been a replay from another address, so the first packet's address is the peer's. */
    void confirm(Address from) {
        confirmed = true;
        peer = new Peer(peer.name(), peer.instance(), from);
    }

    boolean needsNewKeys() {
        return outdated || sent > REKEY_AFTER_PACKETS;
    }

    /** Whether this host dialled, and then had nothing to send for so long that the peer may have dropped its half. */
    boolean isForgottenByPeer(long now) {
        return sent == 0 && received.isEmpty() && now - createdAt > SessionTable.UNCONFIRMED_MILLIS;
    }

    long nextNumber() {
        return sent;
    }

    byte[] seal(int firstByte, byte[] frames, long now) {
        byte[] plain = received.addOwedFrames(frames, now);
        byte[] header =
                new ByteWriter().u8(firstByte).varint(remoteSlot).varint(sent).toByteArray();
        byte[] packet = Arrays.copyOf(header, header.length + plain.length + Crypto.TAG_BYTES);
        keys.seal(sent++, plain, packet, header.length);
        return packet;
    }

    /** Null for a forgery, a replay, or a packet too old to tell. */
    byte @Nullable [] open(long number, byte[] packet, int offset, long now) {
        byte[] plain = received.isNew(number) ? keys.open(number, packet, offset) : null;
        if (plain != null) {
            received.add(number, now);
        }
        return plain;
    }
}
