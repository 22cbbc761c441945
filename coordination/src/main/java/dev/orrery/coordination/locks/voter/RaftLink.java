package dev.orrery.coordination.locks.voter;

import dev.orrery.base.Scheduler;
import dev.orrery.base.Time;
import io.microraft.RaftEndpoint;
import io.microraft.model.message.AppendEntriesFailureResponse;
import io.microraft.model.message.AppendEntriesRequest;
import io.microraft.model.message.AppendEntriesSuccessResponse;
import io.microraft.model.message.InstallSnapshotRequest;
import io.microraft.model.message.PreVoteResponse;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.VoteResponse;
import io.microraft.transport.Transport;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Carries MicroRaft's messages, and corrects what it would make of some of them. */
final class RaftLink implements Transport {

    private static final Comparator<AppendEntriesSuccessResponse> PROGRESS = Comparator.comparingInt(
                    AppendEntriesSuccessResponse::getTerm)
            .thenComparingLong(AppendEntriesSuccessResponse::getLastLogIndex);

    private final Peers peers;
    private final Journal journal;
    private final Quarantine quarantine;
    private final Scheduler scheduler;
    private final RaftTiming timing;
    private final ElectionTimer electionTimer;
    private final Supplier<List<RaftEndpoint>> members;
    private final Consumer<RaftMessage> raft;
    private final OutsiderVotes outsiderVotes = new OutsiderVotes();
    private final Map<RaftEndpoint, Long> sentAtMillis = new HashMap<>();
    private final Map<RaftEndpoint, Long> heardAtMillis = new HashMap<>();
    private final Map<RaftEndpoint, Long> shortLogs = new HashMap<>();
    private final Map<RaftEndpoint, AppendEntriesSuccessResponse> confirmed = new HashMap<>();

    RaftLink(
            Peers peers,
            Journal journal,
            Quarantine quarantine,
            Scheduler scheduler,
            RaftTiming timing,
            Supplier<List<RaftEndpoint>> members,
            Consumer<RaftMessage> raft) {
        this.peers = peers;
        this.journal = journal;
        this.quarantine = quarantine;
        this.scheduler = scheduler;
        this.timing = timing;
        this.electionTimer = new ElectionTimer(journal.member().name(), scheduler.time(), timing);
        this.members = members;
        this.raft = raft;
    }

    /** @param logEnd where the sender's log ends */
    void receive(RaftMessage message, long logEnd) {
        RaftEndpoint sender = message.getSender();
        heardAtMillis.put(sender, scheduler.now());
        if (!electionTimer.receive(message)) {
            return;
        }
        if (message instanceof AppendEntriesSuccessResponse success) {
            confirmed.merge(sender, success, BinaryOperator.maxBy(PROGRESS));
        } else if (message instanceof AppendEntriesFailureResponse refusal) {
            if (isOutdated(refusal, logEnd)) {
                return;
            }
            shortLogs.put(sender, logEnd);
        } else if (message instanceof PreVoteResponse answer && answer.getTerm() > journal.term() + 1) {
            // MicroRaft ignores the term of a refused pre-vote. Voters with the best logs and voters with the latest
            // term would then refuse each other for ever.
            raft.accept(RaftCodec.newsOfTerm(sender, answer.getTerm()));
        }
        boolean vote = message instanceof PreVoteResponse || message instanceof VoteResponse;
        if (vote && !members.get().contains(journal.member())) {
            outsiderVotes.admit(message, journal.term(), members.get()).forEach(raft);
        } else {
            raft.accept(message);
        }
    }

    @Override
    public void send(RaftEndpoint target, RaftMessage message) {
        if (!(target instanceof MemberId to) || !quarantine.maySend(message)) {
            return;
        }
        // A former leader still serves chunks of its snapshot, and a receiver that has no leader fails on them.
        if (message instanceof InstallSnapshotRequest install && !install.isSenderLeader()) {
            return;
        }
        if (!(message instanceof AppendEntriesRequest append && isNeedless(target, append))) {
            sentAtMillis.put(target, scheduler.now());
            electionTimer.sending(to, message);
            peers.send(to, message);
        }
    }

    /** Whether it has spoken as lately as a leader must have. */
    @Override
    public boolean isReachable(RaftEndpoint member) {
        return scheduler.now() - heardAtMillis.getOrDefault(member, Time.LONG_AGO)
                < RaftTiming.HEARTBEATS_TO_FAILURE * timing.heartbeatMillis();
    }

    /**
     * MicroRaft reports any refusal of an entry that a follower has confirmed as a lost log. But a refusal may have been
     * overtaken on its way, and a follower refuses a late request of an earlier term in the name of the present one.
     */
    private boolean isOutdated(AppendEntriesFailureResponse refusal, long logEnd) {
        // Every log matches before its first entry, so this can only answer a request of an earlier term.
        if (refusal.getExpectedNextIndex() <= 1 && refusal.getTerm() <= journal.term()) {
            return true;
        }
        AppendEntriesSuccessResponse success = confirmed.get(refusal.getSender());
        if (success == null
                || success.getTerm() != refusal.getTerm()
                || refusal.getExpectedNextIndex() > success.getLastLogIndex() + 1) {
            return false;
        }
        long sequence = refusal.getFlowControlSequenceNumber();
        return logEnd >= success.getLastLogIndex()
                || (sequence != 0 && sequence <= success.getFlowControlSequenceNumber());
    }

    /** Raft is safe under any loss and any refusal, so neither shortcut can harm it. */
    private boolean isNeedless(RaftEndpoint target, AppendEntriesRequest append) {
        // MicroRaft looks for the end of a follower's log one round trip an entry. Those past it are refused from here.
        long previous = append.getPreviousLogIndex();
        long sequence = append.getFlowControlSequenceNumber();
        Long end = shortLogs.remove(target);
        if (end != null && previous > end && append.getLogEntries().isEmpty() && sequence != 0) {
            shortLogs.put(target, end);
            scheduler.after(0, () -> shortLogs.remove(target));
            raft.accept(RaftCodec.notAppended(target, append.getTerm(), previous + 1, sequence));
            return true;
        }
        // It also announces each commit, which doubles the traffic and which no follower needs before the next message.
        long quietMillis = timing.heartbeatMillis() * 2 / 5;
        return sequence == 0 && scheduler.now() - sentAtMillis.getOrDefault(target, Time.LONG_AGO) < quietMillis;
    }
}
