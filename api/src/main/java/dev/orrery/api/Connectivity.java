package dev.orrery.api;

/**
 * Whether the hosts that an agent counts as failed have died, or the agent is the one cut off. Whatever acts on a host's
 * absence, by dropping it from a list or reporting its death, does so only while the agent is {@link #CONNECTED}.
 */
public enum Connectivity {
    /** It reaches at least half of the hosts that it had before the latest failures. */
    CONNECTED("this agent reaches its fleet"),
    /** Hosts have just failed, and it has yet to find out whether the rest answer. */
    CHECKING("hosts have just failed, and this agent is checking whether it is the one cut off"),
    /** It lost more than half of the fleet at once. */
    CUT_OFF("this agent has lost most of its fleet at once, so it may be the one cut off;"
            + " if those hosts are gone for good, run `orrery forget /`"),
    /** It restarted, and has not reached the fleet that it remembers. This is normal for the first host to come back. */
    ALONE("this agent has not reached its fleet since it started;"
            + " if those hosts are gone for good, run `orrery forget /`");

    private final String explanation;

    Connectivity(String explanation) {
        this.explanation = explanation;
    }

    /** Whether most of the fleet is known to be out of reach. */
    public boolean isCutOff() {
        return this == CUT_OFF || this == ALONE;
    }

    /** One line, which names no host. */
    public String explanation() {
        return explanation;
    }
}
