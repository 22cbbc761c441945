package dev.orrery.sim.faults;

import java.security.Key;
import java.security.KeyFactorySpi;
import java.security.KeyPair;
import java.security.KeyPairGeneratorSpi;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.Provider;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.Security;
import java.security.SignatureSpi;
import java.security.spec.EncodedKeySpec;
import java.security.spec.KeySpec;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/**
 * Stands in for the JDK's Ed25519, as {@link CountingCrypto} does for the cipher: keys and signatures of the same sizes,
 * drawn from a seed, and none of the arithmetic. A signature is a hash of the key and the statement, so it keeps nothing
 * secret, but a wrong key or a changed statement is still refused. It serves only a thread that is within {@link #during}.
 */
final class CountingSignatures extends Provider {
    private static final long serialVersionUID = 1;
    private static final int KEY_BYTES = 44;
    private static final ThreadLocal<RandomGenerator> RANDOM = new ThreadLocal<>();
    private static final Map<String, Supplier<Object>> ENGINES =
            Map.of("KeyPairGenerator", Generator::new, "KeyFactory", Factory::new, "Signature", Signer::new);

    static {
        Security.insertProviderAt(new CountingSignatures(), 1);
    }

    private CountingSignatures() {
        super("CountingSignatures", "1", "stands in for Ed25519 in simulations");
    }

    static void during(long seed, Runnable action) {
        RANDOM.set(new SplittableRandom(seed));
        try {
            action.run();
        } finally {
            RANDOM.remove();
        }
    }

    @Override
    public Service getService(String type, String algorithm) {
        if (RANDOM.get() == null || !algorithm.equals("Ed25519")) {
            return null;
        }
        return new Service(this, type, algorithm, "", null, null) {
            @Override
            public Object newInstance(Object parameter) {
                return ENGINES.get(type).get();
            }

            @Override
            public boolean supportsParameter(Object key) {
                return key instanceof SharedKey;
            }
        };
    }

    /** Both halves of a pair. */
    private static final class SharedKey implements PublicKey, PrivateKey {
        private static final long serialVersionUID = 1;

        private final byte[] bytes;

        SharedKey(byte[] bytes) {
            this.bytes = bytes;
        }

        @Override
        public String getAlgorithm() {
            return "Ed25519";
        }

        @Override
        public String getFormat() {
            return "RAW";
        }

        @Override
        public byte[] getEncoded() {
            return bytes.clone();
        }
    }

    private static final class Generator extends KeyPairGeneratorSpi {
        @Override
        public void initialize(int size, SecureRandom random) {
            throw new UnsupportedOperationException();
        }

        @Override
        public KeyPair generateKeyPair() {
            SharedKey key = new SharedKey(new byte[KEY_BYTES]);
            RANDOM.get().nextBytes(key.bytes);
            return new KeyPair(key, key);
        }
    }

    private static final class Factory extends KeyFactorySpi {
        @Override
        protected PublicKey engineGeneratePublic(KeySpec spec) {
            return new SharedKey(((EncodedKeySpec) spec).getEncoded());
        }

        @Override
        protected PrivateKey engineGeneratePrivate(KeySpec spec) {
            throw new UnsupportedOperationException();
        }

        @Override
        protected <T extends KeySpec> T engineGetKeySpec(Key key, Class<T> type) {
            throw new UnsupportedOperationException();
        }

        @Override
        protected Key engineTranslateKey(Key key) {
            throw new UnsupportedOperationException();
        }
    }

    @SuppressWarnings("deprecation") // The two methods for parameters are abstract.
    private static final class Signer extends SignatureSpi {
        private final MessageDigest digest;

        Signer() {
            try {
                digest = MessageDigest.getInstance("SHA-512");
            } catch (NoSuchAlgorithmException e) {
                throw new IllegalStateException(e);
            }
        }

        @Override
        protected void engineInitVerify(PublicKey key) {
            digest.update(key.getEncoded());
        }

        @Override
        protected void engineInitSign(PrivateKey key) {
            digest.update(key.getEncoded());
        }

        @Override
        protected void engineUpdate(byte one) {
            digest.update(one);
        }

        @Override
        protected void engineUpdate(byte[] bytes, int offset, int length) {
            digest.update(bytes, offset, length);
        }

        @Override
        protected byte[] engineSign() {
            return digest.digest();
        }

        @Override
        protected boolean engineVerify(byte[] signature) {
            return Arrays.equals(digest.digest(), signature);
        }

        @Override
        protected void engineSetParameter(String name, Object value) {
            throw new UnsupportedOperationException();
        }

        @Override
        protected Object engineGetParameter(String name) {
            throw new UnsupportedOperationException();
        }
    }
}
