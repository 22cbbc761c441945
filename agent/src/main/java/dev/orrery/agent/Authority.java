package dev.orrery.agent;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.orrery.agent.internal.storage.DataDirectory;
import dev.orrery.agent.internal.storage.FileErrors;
import dev.orrery.agent.internal.storage.IdentityFiles;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Role;
import dev.orrery.protocol.catalog.Revocation;
import dev.orrery.protocol.trust.Certificate;
import dev.orrery.protocol.trust.Fingerprint;
import dev.orrery.protocol.trust.Identity;
import dev.orrery.protocol.trust.Pem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Base64;
import java.util.List;

/**
 * The authority of a fleet or of a zone, kept in a file. Beside it, in a file whose name ends in {@code .issued}, is every
 * certificate that it has issued, so that one can be revoked when its host's copy is lost. No agent needs either.
 */
public final class Authority {
    private final Identity identity;
    private final Path record;

    private Authority(Identity identity, Path file) {
        this.identity = identity;
        this.record = file.resolveSibling(file.getFileName() + ".issued");
    }

    /** Makes the authority of a new fleet, in a file that must not exist. */
    public static Authority create(Path file) {
        Identity identity = Identity.newAuthority();
        requireAbsent(file);
        save(identity, file);
        return new Authority(identity, file);
    }

    public static Authority open(Path file) {
        Identity identity = IdentityFiles.read(file, "the authority");
        if (identity.certificate().role() != Role.AUTHORITY) {
            throw new OrreryException(
                    BAD_INPUT, file + " is not an authority, but the identity of the " + identity.certificate());
        }
        return new Authority(identity, file);
    }

    /** Makes a key and its certificate, in a file that must not exist and that only its owner can read. */
    public void issue(String name, Role role, Path file) {
        requireAbsent(file);
        save(issued(name, role), file);
    }

    /** The same as text, for {@link AgentBuilder#identity}. */
    public String issue(String name, Role role) {
        return Pem.of(issued(name, role));
    }

    /** What it has issued, the oldest first. */
    public List<IssuedCertificate> certificates() {
        return Files.exists(record) ? certificatesIn(record) : List.of();
    }

    /** The certificates in an identity file, or in a zone's {@code .issued} file, that this authority can revoke. */
    public List<IssuedCertificate> certificatesIn(Path file) {
        return IdentityFiles.certificates(file).stream()
                .filter(this::isAbove)
                .map(IssuedCertificate::new)
                .toList();
    }

    /**
     * A signed revocation, as text for {@link AgentTrust#spread}.
     *
     * @param upheld what {@link AgentTrust#signedUnder} gave for the certificate
     */
    public String revocation(IssuedCertificate issued, List<String> upheld) {
        Certificate certificate = issued.unwrap();
        if (!isAbove(certificate)) {
            throw new OrreryException(
                    BAD_INPUT,
                    "this authority is not above the certificate of the " + certificate + ", so cannot revoke it");
        }
        List<Fingerprint> entries = upheld.stream().map(AgentTrust::fingerprint).toList();
        return Base64.getEncoder()
                .encodeToString(Revocation.of(identity, certificate, entries).encode());
    }

    private boolean isAbove(Certificate certificate) {
        Fingerprint own = identity.certificate().fingerprint();
        return certificate.issuers().stream()
                .anyMatch(issuer -> issuer.fingerprint().equals(own));
    }

    /** The certificate is recorded before the key is handed out, so that it can always be revoked. */
    private Identity issued(String name, Role role) {
        Identity issued = identity.issue(name, role);
        try {
            Files.writeString(
                    record,
                    Pem.of(issued.certificate()),
                    StandardOpenOption.CREATE,
                    StandardOpenOption.APPEND,
                    StandardOpenOption.SYNC);
        } catch (IOException e) {
            throw FileErrors.unwritable(record, e);
        }
        return issued;
    }

    private static void requireAbsent(Path file) {
        if (Files.exists(file)) {
            throw new OrreryException(
                    CONFLICT, file + " exists, and may hold the only copy of a key; move it away first");
        }
    }

    private static void save(Identity identity, Path file) {
        try {
            Files.createDirectories(requireNonNull(file.toAbsolutePath().getParent()));
            DataDirectory.write(file, Pem.of(identity).getBytes(UTF_8));
        } catch (IOException e) {
            throw FileErrors.unwritable(file, e);
        }
    }
}
