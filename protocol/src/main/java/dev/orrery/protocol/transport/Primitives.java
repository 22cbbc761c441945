package dev.orrery.protocol.transport;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.MessageDigest;
import java.security.spec.NamedParameterSpec;
import java.security.spec.XECPrivateKeySpec;
import java.security.spec.XECPublicKeySpec;
import java.util.Arrays;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.KeyAgreement;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** The functions that Noise names 25519, AESGCM and SHA256, from the JDK. Not thread-safe. */
final class Primitives {
    static final int KEY_BYTES = 32;
    private static final byte[] BASE_POINT = Arrays.copyOf(new byte[] {9}, KEY_BYTES);

    private final Cipher aes;

    private final MessageDigest sha;
    private final KeyAgreement x25519;
    private final KeyFactory curveKeys;

    Primitives() {
        try {
            aes = Cipher.getInstance("AES/GCM/NoPadding");
            sha = MessageDigest.getInstance("SHA-256");
            x25519 = KeyAgreement.getInstance("X25519");
            curveKeys = KeyFactory.getInstance("X25519");
        } catch (GeneralSecurityException e) {
            throw broken(e);
        }
    }

    byte[] hash(byte[] first, byte[] second) {
        sha.update(first);
        return sha.digest(second);
    }

    static byte[] hmac(byte[] key, byte[] data) {
        try {
            Mac hmac = Mac.getInstance("HmacSHA256");
            hmac.init(new SecretKeySpec(key, "HmacSHA256"));
            return hmac.doFinal(data);
        } catch (GeneralSecurityException e) {
            throw broken(e);
        }
    }

    /** The HKDF of section 4.3 of the Noise specification. */
    byte[][] hkdf(byte[] chainingKey, byte[] input, int outputs) {
        byte[] key = hmac(chainingKey, input);
        byte[][] keys = new byte[outputs][];
        byte[] previous = new byte[0];
        for (int i = 0; i < outputs; i++) {
            previous = hmac(key, new ByteWriter().raw(previous).u8(i + 1).toByteArray());
            keys[i] = previous;
        }
        return keys;
    }

    byte[] publicKey(byte[] privateKey) {
        return agree(privateKey, BASE_POINT);
    }

    byte[] agree(byte[] privateKey, byte[] publicKey) {
        byte[] bigEndian = new byte[KEY_BYTES];
        for (int i = 0; i < KEY_BYTES; i++) {
            bigEndian[i] = publicKey[KEY_BYTES - 1 - i];
        }
        bigEndian[0] &= 0x7F;
        try {
            x25519.init(curveKeys.generatePrivate(new XECPrivateKeySpec(NamedParameterSpec.X25519, privateKey)));
            var point = new XECPublicKeySpec(NamedParameterSpec.X25519, new BigInteger(1, bigEndian));
            x25519.doPhase(curveKeys.generatePublic(point), true);
            return x25519.generateSecret();
        } catch (GeneralSecurityException e) {
            throw new MalformedException("a public key is unusable: " + e.getMessage());
        }
    }

    void encrypt(SecretKeySpec key, long counter, byte[] associated, byte[] plain, byte[] into, int offset) {
        try {
            start(Cipher.ENCRYPT_MODE, key, counter, associated);
            aes.doFinal(plain, 0, plain.length, into, offset);
        } catch (GeneralSecurityException e) {
            throw broken(e);
        }
    }

    byte @Nullable [] decrypt(SecretKeySpec key, long counter, byte[] associated, byte[] from, int offset) {
        if (from.length - offset < Crypto.TAG_BYTES) {
            return null;
        }
        try {
            start(Cipher.DECRYPT_MODE, key, counter, associated);
            return aes.doFinal(from, offset, from.length - offset);
        } catch (AEADBadTagException e) {
            return null;
        } catch (GeneralSecurityException e) {
            throw broken(e);
        }
    }

    private void start(int mode, SecretKeySpec key, long counter, byte[] associated) throws GeneralSecurityException {
        byte[] nonce = ByteBuffer.allocate(12).putLong(4, counter).array();
        aes.init(mode, key, new GCMParameterSpec(Crypto.TAG_BYTES * Byte.SIZE, nonce));
        if (associated.length > 0) {
            aes.updateAAD(associated);
        }
    }

    private static IllegalStateException broken(GeneralSecurityException cause) {
        return new IllegalStateException("this JDK cannot do X25519, AES-GCM and SHA-256", cause);
    }
}
