package dev.orrery.protocol.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.base.ByteReader;
import java.util.Arrays;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Noise_NNpsk0_25519_AESGCM_SHA256, from revision 34 of the Noise Protocol Framework:
 *
 * <pre>
 * to the responder: psk, e
 * to the initiator: e, ee
 * </pre>
 */
final class NoiseHandshake {
    private static final byte[] PROTOCOL = "Noise_NNpsk0_25519_AESGCM_SHA256".getBytes(UTF_8);
    private static final byte[] NOTHING = {};

    private final Primitives primitives;
    private final byte[] privateKey;
    private byte[] chainingKey = PROTOCOL;
    private byte[] transcript = PROTOCOL;
    private byte[] key = NOTHING;
    private byte[] remoteKey = NOTHING;

    NoiseHandshake(Primitives primitives, byte[] prologue, byte[] sharedKey, byte[] privateKey) {
        this.primitives = primitives;
        this.privateKey = privateKey;
        mixHash(prologue);
        byte[][] derived = primitives.hkdf(chainingKey, sharedKey, 3);
        chainingKey = derived[0];
        mixHash(derived[1]);
    }

    byte[] writeFirst(Crypto.Payload payload) {
        return seal(writeEphemeral(), payload);
    }

    /** The payload, or null if the message is not authentic. It costs no curve arithmetic. */
    Crypto.@Nullable PeerPayload readFirst(byte[] message) {
        readEphemeral(message);
        return open(message);
    }

    byte[] writeSecond(Crypto.Payload payload) {
        byte[] ephemeral = writeEphemeral();
        mixKey(primitives.agree(privateKey, remoteKey));
        return seal(ephemeral, payload);
    }

    /** The payload, or null if the message is not authentic, in which case another may be tried. */
    Crypto.@Nullable PeerPayload readSecond(byte[] message) {
        byte[] remote = new ByteReader(message).raw(Primitives.KEY_BYTES);
        byte[] agreed = primitives.agree(privateKey, remote);
        byte[] chainingKeyBefore = chainingKey;
        byte[] transcriptBefore = transcript;
        readEphemeral(message);
        mixKey(agreed);
        Crypto.PeerPayload payload = open(message);
        if (payload == null) {
            chainingKey = chainingKeyBefore;
            transcript = transcriptBefore;
        }
        return payload;
    }

    Crypto.Keys split(boolean initiator) {
        byte[][] keys = primitives.hkdf(chainingKey, NOTHING, 2);
        return new SessionKeys(primitives, aes(keys[initiator ? 0 : 1]), aes(keys[initiator ? 1 : 0]));
    }

    private record SessionKeys(Primitives primitives, SecretKeySpec sending, SecretKeySpec receiving)
            implements Crypto.Keys {
        @Override
        public void seal(long counter, byte[] plain, byte[] packet, int offset) {
            primitives.encrypt(sending, counter, NOTHING, plain, packet, offset);
        }

        @Override
        public byte @Nullable [] open(long counter, byte[] packet, int offset) {
            return primitives.decrypt(receiving, counter, NOTHING, packet, offset);
        }
    }

    private byte[] writeEphemeral() {
        byte[] ephemeral = primitives.publicKey(privateKey);
        mixHash(ephemeral);
        mixKey(ephemeral);
        return ephemeral;
    }

    private void readEphemeral(byte[] message) {
        remoteKey = new ByteReader(message).raw(Primitives.KEY_BYTES);
        mixHash(remoteKey);
        mixKey(remoteKey);
    }

    private byte[] seal(byte[] ephemeral, Crypto.Payload writer) {
        byte[] payload = writer.write(transcript);
        byte[] message = Arrays.copyOf(ephemeral, ephemeral.length + payload.length + Crypto.TAG_BYTES);
        primitives.encrypt(aes(key), 0, transcript, payload, message, ephemeral.length);
        mixCiphertext(message);
        return message;
    }

    private Crypto.@Nullable PeerPayload open(byte[] message) {
        byte[] binding = transcript;
        byte[] payload = primitives.decrypt(aes(key), 0, transcript, message, Primitives.KEY_BYTES);
        mixCiphertext(message);
        return payload == null ? null : new Crypto.PeerPayload(payload, binding);
    }

    private void mixCiphertext(byte[] message) {
        mixHash(Arrays.copyOfRange(message, Primitives.KEY_BYTES, message.length));
    }

    private void mixHash(byte[] data) {
        transcript = primitives.hash(transcript, data);
    }

    private void mixKey(byte[] input) {
        byte[][] derived = primitives.hkdf(chainingKey, input, 2);
        chainingKey = derived[0];
        key = derived[1];
    }

    private static SecretKeySpec aes(byte[] key) {
        return new SecretKeySpec(key, "AES");
    }
}
