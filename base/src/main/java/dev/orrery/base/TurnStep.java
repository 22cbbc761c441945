package dev.orrery.base;

/**
 * The order of work in one turn of a node. The {@link Scheduler} goes through these once, from the top, and runs the tasks
 * that are due. A task that is woken by a later step runs in the next turn, which then follows at once.
 */
public enum TurnStep {
    /** Services hear that the hosts, the hub or the posted notices may have changed. */
    OBSERVE,
    /** One-off timers run. */
    TIMERS,
    /** Services send or store, in one batch, what the timers and packets before have left them. */
    FLUSH,
    /** This host's attributes expire, and become its states of the standing queries. */
    LIFT,
    /** The overlay drops what has expired, and settles what it had put off. */
    EXPIRE,
    /** A host that has not joined tries to. */
    JOIN,
    /** Silent peers are probed, and then declared dead. */
    DETECT_FAILURES,
    /** A mesh runs its election, and users' programs. */
    ELECT,
    /** Zones split or dissolve; a mesh grows its tree. */
    RESHAPE,
    /** States are merged into the rows or updates that this host issues. */
    FOLD,
    /** What has changed is sent. */
    PUSH,
    /** Heartbeats, gossip, and attempts to reach lost peers. */
    GOSSIP,
    /** A host that is leaving tells the others. */
    LEAVE,
    /** Users' requests begin. They come after the steps above, so that they see this host's own writes and stalls. */
    REQUESTS,
    /** Requests to other hosts are repeated, or given up. */
    RETRY,
    /** This host works out whether it is cut off, and then watchers get their answers. */
    WATCH,
    /** Changes to the catalog are copied to a second host. */
    COMMIT,
    /** What must outlive a restart goes to the disk. */
    STORE,
    /** The transport sends what waits: lost packets, queued messages and acknowledgements. */
    TRANSMIT,
    /** Log lines that were held back are written. */
    LOG
}
