package dev.orrery.agent.internal.join;

import dev.orrery.agent.internal.join.ClusterProbe.Attempt;
import dev.orrery.agent.internal.storage.DirectoryCheck;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.PeerProfile;
import dev.orrery.protocol.transport.Refusal;
import java.util.List;
import java.util.Optional;

/** What other agents' replies say about whether a data directory is their cluster's. */
record PeerEvidence(DirectoryCheck directory, List<Attempt> attempts) {
    static ClusterProbe.Request request(DirectoryCheck directory, List<ClusterKey> keys) {
        return new ClusterProbe.Request(keys, directory.lastKeyIds(), attempt -> vouches(directory, attempt));
    }

    boolean isProven() {
        return attempts.stream().anyMatch(attempt -> vouches(directory, attempt));
    }

    boolean isDenied() {
        return !isProven() && denier().isPresent();
    }

    /** Whether a remembered peer is in another cluster than this agent would be. */
    boolean hasForeignPeer() {
        return attempts.stream()
                .filter(attempt -> directory.peers().contains(attempt.target()))
                .flatMap(attempt -> attempt.handshakeProbe().refusal().stream())
                .anyMatch(refusal -> refusal == Refusal.OTHER_KEY || refusal == Refusal.OTHER_CLUSTER);
    }

    /** Why it is not proven, and what the operator can do. */
    String explain() {
        Optional<String> refusal = attempts.stream()
                .flatMap(attempt ->
                        attempt.handshakeProbe().refusal().map(reason -> reason.explain(attempt.target())).stream())
                .findFirst();
        return directory.explain(denier().map(member ->
                        "belongs to another cluster than the agent at " + member + ", which has never had its key")
                .orElse("has not been shown to belong to the cluster whose key this agent has: "
                        + refusal.orElse("no member has answered yet")));
    }

    /**
     * A member that does not know the directory's keys. One that has not joined does not count, as it may not have
     * learnt its cluster's keys yet.
     */
    private Optional<Address> denier() {
        return attempts.stream()
                .filter(attempt -> attempt.handshakeProbe()
                        .profile()
                        .filter(PeerProfile::joined)
                        .isPresent())
                .map(Attempt::target)
                .findFirst();
    }

    /**
     * A directory that names no owner may name no key either, so for such a directory any answer from a remembered peer
     * is enough.
     */
    private static boolean vouches(DirectoryCheck directory, Attempt attempt) {
        return attempt.handshakeProbe()
                .profile()
                .filter(profile -> profile.knowsKey()
                        || (directory.match() == DirectoryCheck.Match.PRESUMED
                                && (directory.peers().contains(attempt.target())
                                        || directory.peers().contains(profile.address()))))
                .isPresent();
    }
}
