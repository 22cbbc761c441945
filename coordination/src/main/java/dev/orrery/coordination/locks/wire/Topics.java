package dev.orrery.coordination.locks.wire;

/** Where messages about locks go. */
public final class Topics {
    /** A {@link LockRequest}, posted to a voter. */
    public static final String REQUEST = "locks.request";
    /** A {@link LockReply}, posted to whoever asked. */
    public static final String REPLY = "locks.reply";
    /** Asked of every host. Only voters reply, and each also posts its {@link LockOutcome.Standing}. */
    public static final String SEARCH = "locks.search";
    /**
     * Asked of every host before voters found a group, with the floor that they propose for its fences. A host that has a
     * lease from an earlier group, or has seen a greater position, replies with the lease's milliseconds and the position.
     */
    public static final String LEASES = "locks.leases";

    private Topics() {}
}
