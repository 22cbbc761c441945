package dev.orrery.server.access;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;

import dev.orrery.api.OrreryException;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.security.auth.x500.X500Principal;

/** A server's certificate, with its chain and its private key. */
public final class TlsIdentity {
    private static final Map<String, String> SIGNATURES =
            Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA", "EdDSA", "EdDSA");

    private final X509Certificate certificate;
    private final SSLContext context;

    private TlsIdentity(List<X509Certificate> chain, PrivateKey key) throws GeneralSecurityException, IOException {
        certificate = chain.get(0);
        char[] noPassword = {};
        // PKCS #12 would spend a tenth of a second encrypting a key that never leaves memory.
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setKeyEntry("api", key, noPassword, chain.toArray(X509Certificate[]::new));
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(store, noPassword);
        context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), new TrustManager[0], null);
    }

    /** The two may be one file, and the certificates may come in any order. */
    public static TlsIdentity read(Path certificateFile, Path keyFile) {
        List<X509Certificate> certificates = new PemFile(certificateFile, "the certificate file").certificates();
        PemFile keys = new PemFile(keyFile, "the certificate's key file");
        try {
            for (X509Certificate candidate : certificates) {
                Optional<PrivateKey> key = keys.privateKeyLike(candidate.getPublicKey());
                if (key.isPresent() && arePair(key.get(), candidate.getPublicKey())) {
                    return new TlsIdentity(chain(candidate, certificates), key.get());
                }
            }
        } catch (GeneralSecurityException | IOException e) {
            throw new OrreryException(
                    BAD_INPUT, "cannot use the certificate in " + certificateFile + ": " + e.getMessage());
        }
        throw new OrreryException(
                BAD_INPUT,
                "the key in " + keyFile + " belongs to no certificate in " + certificateFile
                        + ", or is not an RSA, P-256, P-384, P-521 or EdDSA key");
    }

    public SSLContext context() {
        return context;
    }

    /** Why clients will refuse the certificate, if its dates say that they will. */
    public Optional<String> lapse(Instant now) {
        Instant from = certificate.getNotBefore().toInstant();
        if (now.isBefore(from)) {
            return Optional.of("the API's certificate is not valid until " + from);
        }
        return now.isAfter(expiry()) ? Optional.of("the API's certificate expired at " + expiry()) : Optional.empty();
    }

    public Instant expiry() {
        return certificate.getNotAfter().toInstant();
    }

    private static boolean arePair(PrivateKey key, PublicKey other) {
        try {
            Signature signature = Signature.getInstance(SIGNATURES.getOrDefault(other.getAlgorithm(), "unsupported"));
            signature.initSign(key);
            signature.update((byte) 0);
            byte[] signed = signature.sign();
            signature.initVerify(other);
            signature.update((byte) 0);
            return signature.verify(signed);
        } catch (GeneralSecurityException otherSizeOrCurve) {
            return false;
        }
    }

    /**
     * Orders a chain: the leaf, then its issuer, then that one's issuer and so on, and last any unrelated certificates.
     */
    private static List<X509Certificate> chain(X509Certificate leaf, List<X509Certificate> all) {
        Set<X509Certificate> chain = new LinkedHashSet<>();
        Optional<X509Certificate> next = Optional.of(leaf);
        while (next.isPresent() && chain.add(next.get())) {
            X500Principal issuer = next.get().getIssuerX500Principal();
            next = all.stream()
                    .filter(other -> other.getSubjectX500Principal().equals(issuer))
                    .findFirst();
        }
        chain.addAll(all);
        return List.copyOf(chain);
    }
}
