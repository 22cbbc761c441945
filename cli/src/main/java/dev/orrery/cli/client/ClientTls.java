package dev.orrery.cli.client;

import dev.orrery.server.access.PemFile;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateExpiredException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** The client's side of TLS. It is a class of its own so that a command on loopback loads none of it. */
final class ClientTls {
    static final String AUTHORITY_VARIABLE = "ORRERY_HTTP_CA";

    private final @Nullable SSLSocketFactory sockets;

    /** Trusts the certificates in a PEM file, or if the name is empty, those that the JDK does. */
    ClientTls(String authorityFile) {
        sockets = authorityFile.isEmpty()
                ? null
                : trusting(new PemFile(Path.of(authorityFile), AUTHORITY_VARIABLE).certificates());
    }

    void applyTo(HttpURLConnection connection) {
        if (sockets != null) {
            ((HttpsURLConnection) connection).setSSLSocketFactory(sockets);
        }
    }

    /** What went wrong and what to do, if the fault is in TLS. */
    static Optional<String> explain(IOException error) {
        Throwable cause = error;
        boolean ofCertificate = false;
        while (cause.getCause() != null) {
            cause = cause.getCause();
            ofCertificate |= cause instanceof CertificateException;
        }
        if (cause instanceof CertPathBuilderException
                || String.valueOf(cause.getMessage()).contains("trust anchors")) {
            return Optional.of("has a certificate from no trusted authority: set " + AUTHORITY_VARIABLE
                    + " to that authority's PEM file");
        }
        if (cause instanceof CertificateExpiredException) {
            return Optional.of("has a certificate that has expired (" + cause.getMessage() + ")");
        }
        if (ofCertificate) {
            return Optional.of("has a certificate that does not verify (" + cause.getMessage() + ")");
        }
        return error instanceof SSLException
                ? Optional.of("did not speak TLS as expected (" + error.getMessage() + ")")
                : Optional.empty();
    }

    private static SSLSocketFactory trusting(List<X509Certificate> authorities) {
        try {
            KeyStore store = KeyStore.getInstance("JKS");
            store.load(null, null);
            for (X509Certificate authority : authorities) {
                store.setCertificateEntry(String.valueOf(store.size()), authority);
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(new KeyManager[0], trust.getTrustManagers(), null);
            return context.getSocketFactory();
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
