package dev.orrery.protocol.trust;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.MalformedException;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;

/** Ed25519, from the JDK. Every signature covers a purpose, so that none can be passed off as another kind. */
final class Signatures {
    static final int BYTES = 64;
    private static final String ALGORITHM = "Ed25519";

    private Signatures() {}

    static KeyPair newKeys() {
        try {
            return KeyPairGenerator.getInstance(ALGORITHM).generateKeyPair();
        } catch (NoSuchAlgorithmException e) {
            throw broken(e);
        }
    }

    static PrivateKey privateKey(byte[] pkcs8) {
        try {
            return KeyFactory.getInstance(ALGORITHM).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
        } catch (InvalidKeySpecException e) {
            throw new MalformedException("its private key is not an Ed25519 key");
        } catch (NoSuchAlgorithmException e) {
            throw broken(e);
        }
    }

    static byte[] sign(PrivateKey key, String purpose, byte[] message) {
        try {
            Signature signature = Signature.getInstance(ALGORITHM);
            signature.initSign(key);
            signature.update(framed(purpose, message));
            return signature.sign();
        } catch (GeneralSecurityException e) {
            throw broken(e);
        }
    }

    static boolean verifies(byte[] publicKey, String purpose, byte[] message, byte[] signed) {
        try {
            Signature signature = Signature.getInstance(ALGORITHM);
            signature.initVerify(KeyFactory.getInstance(ALGORITHM).generatePublic(new X509EncodedKeySpec(publicKey)));
            signature.update(framed(purpose, message));
            return signature.verify(signed);
        } catch (NoSuchAlgorithmException e) {
            throw broken(e);
        } catch (GeneralSecurityException unusable) {
            return false;
        }
    }

    private static byte[] framed(String purpose, byte[] message) {
        return new ByteWriter().text("orrery/" + purpose).raw(message).toByteArray();
    }

    private static IllegalStateException broken(GeneralSecurityException cause) {
        return new IllegalStateException("this JDK cannot do Ed25519", cause);
    }
}
