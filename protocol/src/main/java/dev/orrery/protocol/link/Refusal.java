package dev.orrery.protocol.link;

/** Why a host would not shake hands. A refusal cannot be authenticated, so it is reported and never acted on. */
public enum Refusal {
    OTHER_VERSION("speaks another version of the protocol; run the same release on both"),
    OTHER_CLUSTER("belongs to a cluster with another name; check --cluster and the address"),
    OTHER_KEY("has a different cluster key; give both hosts the same --key-file"),
    MESH("is in a mesh, and this one in a cluster of zones; give --mesh to both or to neither"),
    ZONES("is in a cluster of zones, and this one in a mesh; give --mesh to both or to neither"),
    OTHER_ELECTION("runs another election; give every agent of a mesh the same --election");

    private final String explanation;

    Refusal(String explanation) {
        this.explanation = explanation;
    }

    /** Whether it is one of those that show only once the keys have been found to agree. */
    public boolean isOfMode() {
        return compareTo(MESH) >= 0;
    }

    public String explain(Address peer) {
        return "the agent at " + peer + " " + explanation;
    }
}
