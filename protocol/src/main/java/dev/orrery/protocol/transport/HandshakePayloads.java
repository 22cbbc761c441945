package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Names;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Signer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What each side of a handshake says of itself: its mode, its slot, its name and its instance. A {@link HandshakeProbe} adds
 * a note with its question, and the reply adds one with a {@link PeerProfile}. Under an authority, a certificate follows, and a
 * signature over all that and the handshake so far.
 */
final class HandshakePayloads {
    private static final String PURPOSE = "handshake";
    private static final int HAS_NOTE = 0x80;

    /** The outcome of reading a peer's. */
    sealed interface Verdict {}

    /** @param certificate null in a cluster with no authority */
    record Known(
            String name,
            long instance,
            int mode,
            int slot,
            @Nullable Certificate certificate,
            byte @Nullable [] note) implements Verdict {}

    /** This host will not talk to the peer. The reason is worded for the peer, as if this host had sent a refusal. */
    record Unwelcome(Refusal reason) implements Verdict {}

    private final String name;
    private final long instance;
    private final int mode;
    private final Signer notary;

    HandshakePayloads(String name, long instance, int mode, Signer notary) {
        this.name = name;
        this.instance = instance;
        this.mode = mode;
        this.notary = notary;
    }

    Crypto.Payload own(int slot) {
        return own(slot, null);
    }

    Crypto.Payload own(int slot, byte @Nullable [] note) {
        ByteWriter out = new ByteWriter()
                .u8(note == null ? mode : mode | HAS_NOTE)
                .varint(slot)
                .text(name)
                .fixed64(instance);
        byte[] words = (note == null ? out : out.bytes(note)).toByteArray();
        return binding -> new ByteWriter()
                .raw(words)
                .raw(notary.sign(PURPOSE, statement(binding, words)))
                .toByteArray();
    }

    Verdict read(Crypto.Letter letter) {
        ByteReader in = new ByteReader(letter.payload());
        int first = in.u8();
        int slot = in.upTo(SessionTable.MAX_SLOT);
        String theirName = Names.readHost(in);
        long theirInstance = in.fixed64();
        byte[] note = (first & HAS_NOTE) == 0 ? null : in.bytes();
        byte[] words = Arrays.copyOf(letter.payload(), in.position());
        byte[] proof = in.rest();
        if (notary.certified() != proof.length > 0) {
            return new Unwelcome(notary.certified() ? Refusal.AUTHORITY : Refusal.NO_AUTHORITY);
        }
        Certificate certificate = notary.signer(PURPOSE, statement(letter.binding(), words), proof);
        if (notary.certified() && (certificate == null || !Signer.isOf(certificate, theirName))) {
            return new Unwelcome(Refusal.OTHER_AUTHORITY);
        }
        return isRevoked(certificate)
                ? new Unwelcome(Refusal.REVOKED)
                : new Known(theirName, theirInstance, first & ~HAS_NOTE, slot, certificate, note);
    }

    boolean isRevoked(@Nullable Certificate certificate) {
        return certificate != null && notary.isRevoked(certificate);
    }

    boolean isSelf(Known peer) {
        return peer.instance == instance && peer.name.equals(name);
    }

    /** How a peer's mode or election differs from this host's; null if it does not. */
    @Nullable
    Refusal otherMode(Known peer) {
        if (peer.mode == mode) {
            return null;
        }
        if (peer.mode == Transport.ZONES) {
            return Refusal.ZONES;
        }
        return mode == Transport.ZONES ? Refusal.MESH : Refusal.OTHER_ELECTION;
    }

    /** Roughly, in handshakes without certificates. */
    int cost() {
        return notary.certified() ? 4 : 1;
    }

    private static byte[] statement(byte[] binding, byte[] words) {
        return new ByteWriter().bytes(binding).raw(words).toByteArray();
    }
}
