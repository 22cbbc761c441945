package dev.orrery.agent;

import dev.orrery.api.Role;
import dev.orrery.protocol.trust.Certificate;
import org.jspecify.annotations.Nullable;

/** A certificate that an {@link Authority} has issued. It holds no private key. */
public final class IssuedCertificate {
    private final Certificate certificate;

    IssuedCertificate(Certificate certificate) {
        this.certificate = certificate;
    }

    /** A host's name, or an authority's zone. */
    public String name() {
        return certificate.name();
    }

    public Role role() {
        return certificate.role();
    }

    /** 32 hex digits that identify it. */
    public String fingerprint() {
        return certificate.fingerprint().toString();
    }

    Certificate unwrap() {
        return certificate;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof IssuedCertificate that && fingerprint().equals(that.fingerprint());
    }

    @Override
    public int hashCode() {
        return fingerprint().hashCode();
    }

    @Override
    public String toString() {
        return certificate.toString();
    }
}
