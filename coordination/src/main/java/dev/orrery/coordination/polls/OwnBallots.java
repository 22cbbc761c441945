package dev.orrery.coordination.polls;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import dev.orrery.protocol.overlay.Overlay;
import dev.orrery.protocol.services.Platform;
import dev.orrery.protocol.services.Posts;

/**
 * Fetches from the hub the ballots of a host that starts with none, in case it has lost its disk. It then refuses to
 * vote differently even in a partition that has no other copy of them.
 */
final class OwnBallots {
    private static final String TOPIC = "own ballots";
    /** A hub that shows ballots only later has just got its first, and must not then be asked by the whole fleet. */
    private static final long STARTING_MILLIS = 30_000;

    private static final long RETRY_MILLIS = 5_000;
    private static final int MAX_BALLOTS = 4_096;

    private final Platform platform;
    private final Posts posts;
    private final BallotStore ballotStore;
    private long joinedAt = Time.NEVER;
    private boolean wanted;
    private boolean asking;

    OwnBallots(Platform platform, BallotStore ballotStore) {
        this.platform = platform;
        this.posts = platform.posts();
        this.ballotStore = ballotStore;
        posts.handle(
                TOPIC,
                (voter, in) -> posts.reply(
                        voter,
                        in.fixed64(),
                        out -> Extract.write(ballotStore.votesOf(voter, MAX_BALLOTS), out, platform.now())));
    }

    /** For a host that has joined, whenever the hub's notice may have changed. */
    void review(boolean hubHoldsBallots) {
        if (joinedAt == Time.NEVER) {
            joinedAt = platform.now();
            wanted = ballotStore.beganEmpty();
        }
        if (hubHoldsBallots && !asking && platform.now() - joinedAt < STARTING_MILLIS) {
            asking = true;
            ask();
        }
    }

    private void ask() {
        if (!wanted) {
            return;
        }
        String hub = platform.hub();
        long box = posts.open((sender, in) -> {
            if (wanted && sender.equals(hub)) {
                ballotStore.admit(
                        Extract.readAll(in, platform.now()),
                        Source.self(platform),
                        () -> ballotStore.store(unused -> {}));
                wanted = false;
            }
        });
        posts.deliver(hub, TOPIC, new ByteWriter().fixed64(box).toByteArray());
        platform.after(Overlay.ASK_MILLIS, () -> posts.close(box));
        platform.after(RETRY_MILLIS, this::ask);
    }
}
