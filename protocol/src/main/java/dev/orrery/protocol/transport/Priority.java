package dev.orrery.protocol.transport;

/** Which of the messages that wait for one peer go first. */
public enum Priority {
    /** Liveness and consensus. */
    CONTROL,
    /** Standing queries' states, and the tables that they travel in. */
    STATE,
    /** One-off requests, their replies, and users' messages. */
    BULK
}
