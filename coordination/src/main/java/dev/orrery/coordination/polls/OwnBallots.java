package dev.orrery.coordination.polls;

import dev.orrery.base.Time;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Rpc;

/**
 * Fetches from the hub the ballots of a host that starts with none, in case it has lost its disk. It then refuses to
 * vote differently even in a partition that has no other copy of them.
 */
final class OwnBallots {
    private static final Rpc.Method FETCH = new Rpc.Method("own ballots", Rpc.Mode.IDEMPOTENT);
    /** A hub that shows ballots only later has just got its first, and must not then be asked by the whole fleet. */
    private static final long STARTING_MILLIS = 30_000;

    private static final long RETRY_MILLIS = 5_000;
    private static final int MAX_BALLOTS = 4_096;

    private final Platform platform;
    private final Rpc rpc;
    private final BallotStore ballotStore;
    private long joinedAt = Time.NEVER;
    private boolean wanted;

    OwnBallots(Platform platform, BallotStore ballotStore) {
        this.platform = platform;
        this.rpc = platform.services().rpc();
        this.ballotStore = ballotStore;
        rpc.serve(
                FETCH,
                (voter, in) -> rpc.reply(
                        voter,
                        out -> Extract.write(ballotStore.votesOf(voter.host(), MAX_BALLOTS), out, platform.now())));
    }

    /** For a host that has joined, whenever the hub's notice may have changed. */
    void review(boolean hubHoldsBallots) {
        if (joinedAt == Time.NEVER) {
            joinedAt = platform.now();
            wanted = ballotStore.beganEmpty();
        }
        if (wanted && hubHoldsBallots && platform.now() - joinedAt < STARTING_MILLIS) {
            wanted = false;
            rpc.call(FETCH, () -> new byte[0])
                    .onReply((hub, in) -> ballotStore.admit(
                            Extract.readAll(in, platform.now()),
                            Source.self(platform),
                            () -> ballotStore.store(unused -> {})))
                    .sendUntilEnded(RETRY_MILLIS, platform::hub);
        }
    }
}
