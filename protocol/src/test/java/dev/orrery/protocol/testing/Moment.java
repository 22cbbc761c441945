package dev.orrery.protocol.testing;

/** A change of state at a host. A fault does most damage just after one, so the {@link Nemesis} aims at them. */
public enum Moment {
    JOINED,
    /** It has given up on a peer or a link. */
    EVICTED_A_PEER,
    BECAME_HUB,
    WON_ELECTION,
    LEADS_VOTERS,
    /** A voter has written to its log while the voters were being changed. */
    APPENDED_VOTER,
    GRANTED_LOCK,
    TOOK_CALL,
    /** A request of its own has succeeded. */
    ACKNOWLEDGED,
    /** It is rewriting a whole file, or storing a new summary of a map's removals. */
    COMPACTING
}
