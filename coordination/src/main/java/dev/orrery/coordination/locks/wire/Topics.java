package dev.orrery.coordination.locks.wire;

import dev.orrery.protocol.services.Rpc;

/** Where messages about locks go. */
public final class Topics {
    /** A {@link LockRequest} to a voter, which answers with a {@link LockReply}. The voters' log detects repeats. */
    public static final Rpc.Method REQUEST = new Rpc.Method("locks.request", Rpc.Mode.DATAGRAM);

    /** A {@link LockOutcome} that a voter sends unasked: that a claim's turn has come, or the voter's own status. */
    public static final String NEWS = "locks.news";

    /** Asked of every host. Only voters reply, and each also sends, as news, its {@link LockOutcome.Status}. */
    public static final String SEARCH = "locks.search";
    /**
     * Asked of every host before voters found a group, with the floor that they propose for its fences. A host that has a
     * lease from an earlier group, or has seen a greater position, replies with the lease's milliseconds and the position.
     */
    public static final String LEASES = "locks.leases";

    private Topics() {}
}
