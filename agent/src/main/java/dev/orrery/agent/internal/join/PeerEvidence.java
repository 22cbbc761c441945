package dev.orrery.agent.internal.join;

import dev.orrery.agent.internal.join.ClusterProbe.Attempt;
import dev.orrery.agent.internal.storage.DirectoryCheck;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.PeerProfile;
import dev.orrery.protocol.transport.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * What other agents' replies say about whether the keys that are new to a data directory are its cluster's.
 *
 * @param keys all that the agent is given
 */
record PeerEvidence(DirectoryCheck directory, List<ClusterKey> keys, List<Attempt> attempts) {
    /** Asks the holders of each new key whether they know the directory's keys, or failing those its catalog. */
    static ClusterProbe.Request request(DirectoryCheck directory, List<ClusterKey> keys) {
        List<Long> entries = directory.recordsKeys() ? List.of() : directory.entryIds();
        return new ClusterProbe.Request(
                keys.stream().filter(key -> !directory.allows(key)).toList(),
                Stream.concat(directory.lastKeyIds().stream(), entries.stream()).toList(),
                attempts ->
                        new PeerEvidence(directory, keys, attempts).usableKeys().equals(keys));
    }

    /** Those that the directory has had, and those that a member of its cluster was found to hold. */
    List<ClusterKey> usableKeys() {
        return keys.stream()
                .filter(key -> directory.allows(key) || isConfirmed(key))
                .toList();
    }

    boolean isDenied() {
        return deniers().findAny().isPresent();
    }

    /**
     * Whether a denial proves that a key is another cluster's. A directory that has no record of its keys needs more: an
     * installed key or a catalog that the denier's cluster would have, or a remembered peer in another cluster. A
     * founder's key file may be left over from an earlier cluster, so it counts only if the host has no peer.
     */
    boolean showsAnotherCluster() {
        return isDenied()
                && (directory.recordsKeys()
                        || !directory.installedKeyIds().isEmpty()
                        || (directory.peers().isEmpty()
                                && !directory.lastKeyIds().isEmpty())
                        || (!directory.entryIds().isEmpty()
                                && deniers().anyMatch(denier -> says(denier, PeerProfile::hasCatalog)))
                        || hasForeignPeer());
    }

    /** Whether a remembered peer is in another cluster than this agent would be, whichever key it used. */
    boolean hasForeignPeer() {
        return usableKeys().isEmpty() && directory.peers().stream().anyMatch(this::refusesEveryKey);
    }

    /** Why a key is not usable, and what the operator can do. */
    String explain() {
        Optional<String> refusal = attempts.stream()
                .flatMap(attempt ->
                        attempt.handshakeProbe().refusal().map(reason -> reason.explain(attempt.target())).stream())
                .findFirst();
        return directory.explain(deniers()
                .findFirst()
                .map(denier -> "belongs to another cluster than the agent at " + denier.target()
                        + ", which has never had its key")
                .orElse("has not been shown to belong to the cluster whose key this agent has: "
                        + refusal.orElse("no member has answered yet")));
    }

    private boolean refusesEveryKey(Address peer) {
        return attempts.stream()
                        .filter(attempt -> attempt.target().equals(peer))
                        .flatMap(attempt -> attempt.handshakeProbe().refusal().stream())
                        .filter(refusal -> refusal == Refusal.OTHER_KEY || refusal == Refusal.OTHER_CLUSTER)
                        .count()
                == keys.size();
    }

    /**
     * The members that hold a new key and know nothing of the directory. One that has not joined does not count, as it
     * may not have learnt its cluster's keys yet.
     */
    private Stream<Attempt> deniers() {
        return attempts.stream()
                .filter(attempt -> says(attempt, PeerProfile::joined)
                        && attempt.keys().stream().noneMatch(this::isConfirmed));
    }

    private boolean isConfirmed(ClusterKey key) {
        return attempts.stream().anyMatch(attempt -> attempt.keys().contains(key) && confirms(attempt));
    }

    /** If the directory has no record of its keys, any answer from a remembered peer is enough. */
    private boolean confirms(Attempt attempt) {
        return says(
                attempt,
                profile -> profile.knowsAny()
                        || (!directory.recordsKeys()
                                && (directory.peers().contains(attempt.target())
                                        || directory.peers().contains(profile.address()))));
    }

    private static boolean says(Attempt attempt, Predicate<PeerProfile> claim) {
        return attempt.handshakeProbe().profile().filter(claim).isPresent();
    }
}
