package dev.orrery.api;

/**
 * A voter's status, as it reports it.
 *
 * @param problem why it does not vote or cannot grant locks, and what to do; empty if all is well
 */
public record VoterStatus(String name, Role role, String problem) {
    /** What part it takes. */
    public enum Role {
        LEADER,
        FOLLOWER,
        /** The voters have not all met yet, or it is catching up. */
        STARTING,
        /** It has no log, though the others have, or only a copy of one. */
        ABSTAINING,
        /** It was replaced, or cannot write its log. */
        STOPPED,
        UNREACHABLE;

        public boolean votes() {
            return this == LEADER || this == FOLLOWER;
        }
    }
}
