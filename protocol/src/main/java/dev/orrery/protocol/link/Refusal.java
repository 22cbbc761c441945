package dev.orrery.protocol.link;

/** Why a host would not shake hands. A refusal cannot be authenticated, so it is reported and never acted on. */
public enum Refusal {
    OTHER_VERSION("speaks another version of the protocol; run the same release on both"),
    OTHER_CLUSTER("belongs to a cluster with another name; check --cluster and the address"),
    OTHER_KEY("has a different cluster key; give both hosts the same --key-file");

    private final String explanation;

    Refusal(String explanation) {
        this.explanation = explanation;
    }

    public String explain(Address peer) {
        return "the agent at " + peer + " " + explanation;
    }
}
