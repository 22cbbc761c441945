package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.EnumCodes;
import java.util.Objects;

/**
 * Why a host would not shake hands. A refusal cannot be authenticated, so it is reported, and at most makes this host
 * try another of its keys.
 */
public enum Refusal {
    OTHER_VERSION(0, "speaks another version of the protocol; run the same release on both"),
    OTHER_CLUSTER(1, "belongs to a cluster with another name; check --cluster and the address"),
    OTHER_KEY(2, "has a different cluster key; give both hosts the same --key-file"),
    MESH(3, "is in a mesh, and this one in a cluster of zones; give --mesh to both or to neither"),
    ZONES(4, "is in a cluster of zones, and this one in a mesh; give --mesh to both or to neither"),
    OTHER_ELECTION(5, "runs another election; give every agent of a mesh the same --election"),
    AUTHORITY(6, "is in a cluster with an authority; give this host an --identity from `orrery ca issue`"),
    NO_AUTHORITY(7, "has no certificate; give --identity to every agent of a cluster or to none"),
    OTHER_AUTHORITY(8, "trusts another authority; issue both hosts' certificates from one"),
    REVOKED(9, "says that this host's certificate is revoked; issue it a new one"),
    PEER_REVOKED(10, "has a certificate that is revoked"),
    /** What a later version's reason is read as. */
    UNKNOWN(127, "refuses this host for a reason that this version does not know; its log has the reason");

    private static final EnumCodes<Refusal> CODES = EnumCodes.of(values(), refusal -> refusal.code);

    private final int code;
    private final String explanation;

    Refusal(int code, String explanation) {
        this.code = code;
        this.explanation = explanation;
    }

    /** Whether the peer has shown that it holds the cluster key. */
    public boolean isFromKeyHolder() {
        return compareTo(MESH) >= 0;
    }

    int code() {
        return code;
    }

    static Refusal read(ByteReader in) {
        return Objects.requireNonNullElse(CODES.find(in.upTo(Integer.MAX_VALUE)), UNKNOWN);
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
