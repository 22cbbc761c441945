package dev.orrery.protocol.transport;

/**
 * Why a host would not shake hands. A refusal cannot be authenticated, so it is reported, and at most makes this host
 * try another of its keys. The order is part of the wire format.
 */
public enum Refusal {
    OTHER_VERSION("speaks another version of the protocol; run the same release on both"),
    OTHER_CLUSTER("belongs to a cluster with another name; check --cluster and the address"),
    OTHER_KEY("has a different cluster key; give both hosts the same --key-file"),
    MESH("is in a mesh, and this one in a cluster of zones; give --mesh to both or to neither"),
    ZONES("is in a cluster of zones, and this one in a mesh; give --mesh to both or to neither"),
    OTHER_ELECTION("runs another election; give every agent of a mesh the same --election"),
    AUTHORITY("is in a cluster with an authority; give this host an --identity from `orrery ca issue`"),
    NO_AUTHORITY("has no certificate; give --identity to every agent of a cluster or to none"),
    OTHER_AUTHORITY("trusts another authority; issue both hosts' certificates from one"),
    REVOKED("says that this host's certificate is revoked; issue it a new one"),
    PEER_REVOKED("has a certificate that is revoked");

    private final String explanation;

    Refusal(String explanation) {
        this.explanation = explanation;
    }

    /** Whether the peer has shown that it holds the cluster key. */
    public boolean isFromKeyHolder() {
        return compareTo(MESH) >= 0;
    }

    public String explain(Address peer) {
        return "the agent at " + peer + " " + explanation;
    }

    /** A reason for which this host turned a peer away, as this host's own operator should hear it. */
    Refusal seenFromHere() {
        return switch (this) {
            case AUTHORITY -> NO_AUTHORITY;
            case NO_AUTHORITY -> AUTHORITY;
            case REVOKED -> PEER_REVOKED;
            default -> this;
        };
    }
}
