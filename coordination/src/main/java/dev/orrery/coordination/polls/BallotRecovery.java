package dev.orrery.coordination.polls;

import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import dev.orrery.protocol.services.Membership;
import dev.orrery.protocol.services.Rpc;
import dev.orrery.protocol.services.Services;

/**
 * Fetches from the hub the ballots of a host that starts with none, in case it has lost its disk. It then refuses to
 * vote differently even in a partition that has no other copy of them.
 */
final class BallotRecovery {
    private static final Rpc.Method FETCH = new Rpc.Method("own ballots", Rpc.Mode.IDEMPOTENT);

    private static final int MAX_BALLOTS = 4_096;

    private final Scheduler scheduler;
    private final Membership membership;
    private final Rpc rpc;
    private final BallotStore ballotStore;
    private long joinedAt = Time.NEVER;
    private boolean wanted;

    BallotRecovery(Services services, BallotStore ballotStore) {
        this.scheduler = services.scheduler();
        this.membership = services.membership();
        this.rpc = services.rpc();
        this.ballotStore = ballotStore;
        rpc.serve(
                FETCH,
                (voter, in) -> rpc.reply(
                        voter,
                        out -> RoundPart.write(ballotStore.votesOf(voter.host(), MAX_BALLOTS), out, scheduler.now())));
    }

    /** For a host that has joined, whenever the hub's notice may have changed. */
    void review(boolean hubHoldsBallots) {
        if (joinedAt == Time.NEVER) {
            joinedAt = scheduler.now();
            wanted = ballotStore.beganEmpty();
        }
        // Only a host that has just joined asks. Otherwise the whole fleet would, when the hub got its first ballot.
        if (wanted
                && hubHoldsBallots
                && scheduler.now() - joinedAt < 2 * membership.timing().failoverMillis()) {
            wanted = false;
            rpc.call(FETCH, () -> new byte[0])
                    .onReply((hub, in) -> ballotStore.admit(
                            RoundPart.readAll(in, scheduler.now()),
                            HostRun.self(membership),
                            () -> ballotStore.store(unused -> {})))
                    .sendUntilEnded(membership::hub);
        }
    }
}
