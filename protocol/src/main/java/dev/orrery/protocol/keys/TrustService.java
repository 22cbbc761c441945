package dev.orrery.protocol.keys;

import dev.orrery.api.KeyReport;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.catalog.CatalogReplica;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.Quotas;
import dev.orrery.protocol.catalog.Revocation;
import dev.orrery.protocol.services.CatalogWriter;
import dev.orrery.protocol.services.RequestQueue;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.trust.Fingerprint;
import dev.orrery.protocol.trust.Signer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A node's requests about the cluster's keys and certificates. Their futures complete as {@code Node}'s do. */
public final class TrustService {

    private final Signer signer;
    private final CatalogReplica replica;
    private final CatalogWriter writer;
    private final KeyRotation rotation;
    private final RequestQueue requests;

    public TrustService(
            Signer signer, CatalogReplica replica, CatalogWriter writer, KeyRotation rotation, RequestQueue requests) {
        this.signer = signer;
        this.replica = replica;
        this.writer = writer;
        this.rotation = rotation;
        this.requests = requests;
    }

    public CompletableFuture<KeyReport> keys() {
        return requests.open(rotation::list);
    }

    /** Has every host accept a key. */
    public CompletableFuture<KeyReport> installKey(ClusterKey key) {
        return requests.open(done -> rotation.install(key, done));
    }

    /** Has every host encrypt with a key that is installed. */
    public CompletableFuture<KeyReport> useKey(long id) {
        return requests.open(done -> rotation.use(id, done));
    }

    /** Has every host refuse a key for good. Unless forced, it fails if that could shut a host out. */
    public CompletableFuture<KeyReport> removeKey(long id, boolean force) {
        return requests.open(done -> rotation.remove(id, force, done));
    }

    /**
     * The catalog entries that the certificate has signed. Its revocation must keep them valid, or queries and keys
     * would vanish.
     */
    public CompletableFuture<List<Fingerprint>> signedUnder(Fingerprint certificate) {
        return requests.open(done -> {
            requireAuthority();
            writer.retainForRevocation();
            done.complete(replica.validator.signedUnder(certificate, replica.catalog()));
        });
    }

    /** Spreads what {@link Revocation#of} made, and completes once this host and one other have stored it. */
    public CompletableFuture<Void> revoke(Entry entry) {
        return requests.open(done -> {
            requireAuthority();
            Quotas.flawOf(entry).ifPresent(flaw -> {
                throw new OrreryException(OrreryException.Kind.BAD_INPUT, "that revocation is refused: " + flaw);
            });
            if (!(entry instanceof Revocation revocation) || !replica.validator.counts(entry, replica.catalog())) {
                throw new OrreryException(
                        OrreryException.Kind.FORBIDDEN,
                        "that revocation is not signed by an authority that this cluster trusts");
            }
            if (signer.wouldRevokeSelf(revocation.ban())) {
                throw new OrreryException(
                        OrreryException.Kind.CONFLICT,
                        "that would shut out this very agent before it could spread the word; use another agent");
            }
            writer.revoke(revocation, done);
        });
    }

    /** The names in the revoked certificates, by those certificates' fingerprints. */
    public Map<Fingerprint, String> revoked() {
        Map<Fingerprint, String> revoked = new LinkedHashMap<>();
        replica.catalog()
                .entries(Revocation.class)
                .forEach(revocation -> revoked.put(revocation.ban().certificate(), revocation.subject()));
        return revoked;
    }

    private void requireAuthority() {
        if (!signer.certified()) {
            throw new OrreryException(
                    OrreryException.Kind.BAD_INPUT,
                    "this cluster has no authority, since its agents were started without --identity");
        }
    }
}
