package dev.orrery.protocol.keys;

import dev.orrery.api.KeyReport;
import dev.orrery.api.OrreryException;
import dev.orrery.protocol.Wiring;
import dev.orrery.protocol.catalog.Entry;
import dev.orrery.protocol.catalog.Quotas;
import dev.orrery.protocol.catalog.Revocation;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.trust.Fingerprint;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A node's requests about the cluster's keys and certificates. Their futures complete as {@link Node}'s do. */
public final class TrustService {
    /** Queues a request on the node. */
    public interface Requester {
        <T> CompletableFuture<T> request(Consumer<CompletableFuture<T>> action);
    }

    private final Wiring wiring;
    private final Requester node;

    public TrustService(Wiring wiring, Requester node) {
        this.wiring = wiring;
        this.node = node;
    }

    public CompletableFuture<KeyReport> keys() {
        return node.request(wiring.rotation::list);
    }

    /** Has every host accept a key. */
    public CompletableFuture<KeyReport> installKey(ClusterKey key) {
        return node.request(done -> wiring.rotation.install(key, done));
    }

    /** Has every host speak with a key that is installed. */
    public CompletableFuture<KeyReport> useKey(long id) {
        return node.request(done -> wiring.rotation.use(id, done));
    }

    /** Has every host refuse a key for good. Unless forced, it fails if that could shut a host out. */
    public CompletableFuture<KeyReport> removeKey(long id, boolean force) {
        return node.request(done -> wiring.rotation.remove(id, force, done));
    }

    /** What a revocation of the certificate must uphold, for the queries and keys to stay as they are. */
    public CompletableFuture<List<Fingerprint>> signedUnder(Fingerprint certificate) {
        return node.request(done -> {
            requireAuthority();
            wiring.writer.retainForRevocation();
            done.complete(wiring.replica.validator.signedUnder(certificate, wiring.replica.catalog()));
        });
    }

    /** Spreads what {@link Revocation#of} made, and completes once this host and one other have stored it. */
    public CompletableFuture<Void> revoke(Entry entry) {
        return node.request(done -> {
            requireAuthority();
            Quotas.flawOf(entry).ifPresent(flaw -> {
                throw new OrreryException(OrreryException.Kind.BAD_INPUT, "that revocation is refused: " + flaw);
            });
            if (!(entry instanceof Revocation revocation)
                    || !wiring.replica.validator.counts(entry, wiring.replica.catalog())) {
                throw new OrreryException(
                        OrreryException.Kind.FORBIDDEN,
                        "that revocation is not signed by an authority that this cluster trusts");
            }
            if (wiring.context.notary.wouldRevokeSelf(revocation.ban())) {
                throw new OrreryException(
                        OrreryException.Kind.CONFLICT,
                        "that would shut out this very agent before it could spread the word; use another agent");
            }
            wiring.writer.revoke(revocation, done);
        });
    }

    /** The names in the revoked certificates, by those certificates' fingerprints. */
    public Map<Fingerprint, String> revoked() {
        Map<Fingerprint, String> revoked = new LinkedHashMap<>();
        wiring.replica
                .catalog()
                .entries(Revocation.class)
                .forEach(revocation -> revoked.put(revocation.ban().certificate(), revocation.subject()));
        return revoked;
    }

    private void requireAuthority() {
        if (!wiring.context.notary.certified()) {
            throw new OrreryException(
                    OrreryException.Kind.BAD_INPUT,
                    "this cluster has no authority, since its agents were started without --identity");
        }
    }
}
