package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Signer;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What each side of a handshake says about itself: its mode, its slot, its name and its instance. A {@link
 * HandshakeProbe} adds its question as a note, and the reply adds a {@link PeerProfile}. Under an authority, a
 * certificate follows, and a signature over all that and the handshake so far.
 */
final class HandshakePayloads {
    private static final String PURPOSE = "handshake";
    private static final int HAS_NOTE = 0x80;

    /** The outcome of reading a peer's payload. */
    sealed interface Verdict {}

    /** @param certificate null in a cluster with no authority */
    record PeerIdentity(
            String name,
            long instance,
            int mode,
            int slot,
            @Nullable Certificate certificate,
            byte @Nullable [] note) implements Verdict {}

    /** This host will not talk to the peer. The reason is worded for the peer, as if this host had sent a refusal. */
    record Rejected(Refusal reason) implements Verdict {}

    private final String name;
    private final long instance;
    private final int mode;
    private final Signer signer;

    HandshakePayloads(String name, long instance, int mode, Signer signer) {
        this.name = name;
        this.instance = instance;
        this.mode = mode;
        this.signer = signer;
    }

    Crypto.Payload own(int slot, byte @Nullable [] note) {
        ByteWriter out = new ByteWriter()
                .u8(note == null ? mode : mode | HAS_NOTE)
                .varint(slot)
                .text(name)
                .fixed64(instance);
        byte[] body = (note == null ? out : out.bytes(note)).toByteArray();
        return binding -> new ByteWriter()
                .raw(body)
                .raw(signer.sign(PURPOSE, signedBytes(binding, body)))
                .toByteArray();
    }

    Verdict read(Crypto.PeerPayload peerPayload) {
        ByteReader in = new ByteReader(peerPayload.payload());
        int first = in.u8();
        int slot = in.upTo(SessionTable.MAX_SLOT);
        String theirName = Names.readHost(in);
        long theirInstance = in.fixed64();
        byte[] note = (first & HAS_NOTE) == 0 ? null : in.bytes();
        byte[] body = Arrays.copyOf(peerPayload.payload(), in.position());
        byte[] proof = in.rest();
        if (signer.certified() != proof.length > 0) {
            return new Rejected(signer.certified() ? Refusal.AUTHORITY : Refusal.NO_AUTHORITY);
        }
        Certificate certificate = signer.signer(PURPOSE, signedBytes(peerPayload.binding(), body), proof);
        if (signer.certified() && (certificate == null || !Signer.isOf(certificate, theirName))) {
            return new Rejected(Refusal.OTHER_AUTHORITY);
        }
        return isRevoked(certificate)
                ? new Rejected(Refusal.REVOKED)
                : new PeerIdentity(theirName, theirInstance, first & ~HAS_NOTE, slot, certificate, note);
    }

    boolean isRevoked(@Nullable Certificate certificate) {
        return certificate != null && signer.isRevoked(certificate);
    }

    boolean isSelf(PeerIdentity peer) {
        return peer.instance == instance && peer.name.equals(name);
    }

    /** Whether the peer has this host's mode and election. If not, it reports how they differ. */
    boolean sharesMode(PeerIdentity peer, Consumer<Refusal> report) {
        if (peer.mode == mode) {
            return true;
        }
        if (peer.mode == Transport.ZONES) {
            report.accept(Refusal.ZONES);
        } else {
            report.accept(mode == Transport.ZONES ? Refusal.MESH : Refusal.OTHER_ELECTION);
        }
        return false;
    }

    /** Roughly what one handshake costs, where one without certificates costs 1. */
    int cost() {
        return signer.certified() ? 4 : 1;
    }

    private static byte[] signedBytes(byte[] binding, byte[] body) {
        return new ByteWriter().bytes(binding).raw(body).toByteArray();
    }
}
