package dev.orrery.coordination.locks.voter;

import dev.orrery.base.Time;
import io.microraft.model.message.AppendEntriesRequest;
import io.microraft.model.message.PreVoteResponse;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.VoteResponse;

/**
 * Keeps a voter from standing for election while another that it supports may be about to win. It does so by dropping the
 * pre-votes that this voter is granted, and Raft is safe under any loss.
 *
 * <p>In Raft, granting a vote resets the election timer. MicroRaft omits that, so on a wide network or slow disks a voter
 * deposes the leader that it has just elected, before that leader's first message comes.
 *
 * <p>Two voters whose pre-votes cross would both stand, and split the vote. So the one whose name sorts last yields. It does
 * so only once until it hears from a leader, since the other may be able to send but not to receive.
 */
final class ElectionTimer {
    private final String self;
    private final Time time;
    private final RaftTiming timing;
    private long expiresAtMillis = Time.LONG_AGO;
    private boolean yielded;

    ElectionTimer(String self, Time time, RaftTiming timing) {
        this.self = self;
        this.time = time;
        this.timing = timing;
    }

    void sending(MemberId to, RaftMessage message) {
        if (message instanceof VoteResponse vote && vote.isGranted()) {
            reset();
        } else if (message instanceof PreVoteResponse preVote
                && preVote.isGranted()
                && !yielded
                && to.name().compareTo(self) < 0) {
            yielded = true;
            reset();
        }
    }

    /** Returns whether MicroRaft may see the message. */
    boolean receive(RaftMessage message) {
        yielded &= !(message instanceof AppendEntriesRequest);
        return time.now() >= expiresAtMillis || !(message instanceof PreVoteResponse preVote && preVote.isGranted());
    }

    private void reset() {
        expiresAtMillis = time.now() + timing.electionMillis();
    }
}
