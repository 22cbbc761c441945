package dev.orrery.agent.internal.join;

import dev.orrery.agent.internal.join.ClusterProbe.Call;
import dev.orrery.agent.internal.storage.DirectoryCheck;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.PeerProfile;
import dev.orrery.protocol.transport.Refusal;
import java.util.List;
import java.util.Optional;

/** What other agents' replies say about whether a data directory is their cluster's. */
record PeerEvidence(DirectoryCheck files, List<Call> calls) {
    static ClusterProbe.Request request(DirectoryCheck files, List<ClusterKey> keys) {
        return new ClusterProbe.Request(keys, files.lastKeyIds(), call -> vouches(files, call));
    }

    boolean isProven() {
        return calls.stream().anyMatch(call -> vouches(files, call));
    }

    boolean isDenied() {
        return !isProven() && denier().isPresent();
    }

    /** Whether a remembered peer is in another cluster than this agent would be. */
    boolean hasForeignPeer() {
        return calls.stream()
                .filter(call -> files.peers().contains(call.target()))
                .flatMap(call -> call.handshakeProbe().refusal().stream())
                .anyMatch(refusal -> refusal == Refusal.OTHER_KEY || refusal == Refusal.OTHER_CLUSTER);
    }

    /** Why it is not proven, and the ways on. */
    String explain() {
        Optional<String> refusal = calls.stream()
                .flatMap(call -> call.handshakeProbe().refusal().map(reason -> reason.explain(call.target())).stream())
                .findFirst();
        return files.explain(denier().map(member ->
                        "belongs to another cluster than the agent at " + member + ", which has never had its key")
                .orElse("has not been shown to belong to the cluster whose key this agent has: "
                        + refusal.orElse("no member has answered yet")));
    }

    /** An agent that has not joined may have yet to learn its cluster's keys. */
    private Optional<Address> denier() {
        return calls.stream()
                .filter(call -> call.handshakeProbe()
                        .profile()
                        .filter(PeerProfile::joined)
                        .isPresent())
                .map(Call::target)
                .findFirst();
    }

    /** A directory that names no owner may name no key either, so there a remembered peer's word is enough. */
    private static boolean vouches(DirectoryCheck files, Call call) {
        return call.handshakeProbe()
                .profile()
                .filter(profile -> profile.knowsKey()
                        || (files.standing() == DirectoryCheck.Standing.PRESUMED
                                && (files.peers().contains(call.target())
                                        || files.peers().contains(profile.address()))))
                .isPresent();
    }
}
