package dev.orrery.coordination.locks.voter;

import dev.orrery.protocol.Platform;
import dev.orrery.protocol.Posts;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import io.microraft.RaftEndpoint;
import io.microraft.model.message.AppendEntriesFailureResponse;
import io.microraft.model.message.AppendEntriesRequest;
import io.microraft.model.message.AppendEntriesSuccessResponse;
import io.microraft.model.message.PreVoteRequest;
import io.microraft.model.message.PreVoteResponse;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.VoteRequest;
import io.microraft.transport.Transport;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;

/** Carries Raft's messages between seats, as posts that wait for the journal. */
final class RaftLink implements Transport {
    static final String TOPIC = "locks.raft";

    /** Well under the period of heartbeats. */
    private static final long QUIET_MILLIS = 100;

    private static final Comparator<AppendEntriesSuccessResponse> PROGRESS = Comparator.comparingInt(
                    AppendEntriesSuccessResponse::getTerm)
            .thenComparingLong(AppendEntriesSuccessResponse::getLastLogIndex);

    /**
     * A message with what surrounds it.
     *
     * @param lastIndex where the sender's log ends
     */
    record Letter(long group, long toSeat, long lastIndex, RaftMessage message) {
        static Letter read(String sender, ByteReader in) {
            Seat from = new Seat(sender, in.fixed64());
            return new Letter(in.fixed64(), in.fixed64(), in.varint(), RaftCodec.read(from, in));
        }
    }

    private final Posts posts;
    private final Journal journal;
    private final Platform platform;
    private final long group;
    private final Consumer<RaftMessage> raft;
    private final Map<RaftEndpoint, Long> sentAtMillis = new HashMap<>();
    private final Map<RaftEndpoint, Long> heardAtMillis = new HashMap<>();
    private final Map<RaftEndpoint, Long> shortLogs = new HashMap<>();
    private final Map<RaftEndpoint, AppendEntriesSuccessResponse> confirmed = new HashMap<>();

    RaftLink(Journal journal, Platform platform, long group, Consumer<RaftMessage> raft) {
        this.posts = platform.posts();
        this.journal = journal;
        this.platform = platform;
        this.group = group;
        this.raft = raft;
    }

    void receive(Letter letter) {
        RaftEndpoint sender = letter.message().getSender();
        heardAtMillis.put(sender, platform.now());
        if (letter.message() instanceof AppendEntriesSuccessResponse success) {
            confirmed.merge(sender, success, BinaryOperator.maxBy(PROGRESS));
        } else if (letter.message() instanceof AppendEntriesFailureResponse refusal) {
            if (isOutdated(refusal, letter.lastIndex())) {
                return;
            }
            shortLogs.put(sender, letter.lastIndex());
        } else if (letter.message() instanceof PreVoteResponse answer && answer.getTerm() > journal.term() + 1) {
            // MicroRaft ignores the term of a refused pre-vote. Voters with the best logs and voters with the latest
            // term would then refuse each other for ever.
            raft.accept(RaftCodec.newsOfTerm(sender, answer.getTerm()));
        }
        raft.accept(letter.message());
    }

    @Override
    public void send(RaftEndpoint target, RaftMessage message) {
        if (message instanceof AppendEntriesRequest append && isNeedless(target, append)) {
            return;
        }
        Seat to = (Seat) target;
        ByteWriter out =
                new ByteWriter().fixed64(journal.seat().id()).fixed64(group).fixed64(to.id());
        RaftCodec.write(message, out.varint(journal.lastIndex()));
        sentAtMillis.put(target, platform.now());
        if (message instanceof AppendEntriesRequest
                || message instanceof PreVoteRequest
                || message instanceof VoteRequest) {
            journal.whenDurable(() -> posts.ask(to.name(), TOPIC, out.toByteArray()));
        } else {
            journal.whenDurable(() -> posts.tell(to.name(), TOPIC, out.toByteArray()));
        }
    }

    /** Whether it has spoken within the last second. */
    @Override
    public boolean isReachable(RaftEndpoint seat) {
        return platform.now() - heardAtMillis.getOrDefault(seat, Time.LONG_AGO) < 1_000;
    }

    /**
     * MicroRaft reports any refusal of an entry that a follower has confirmed as a lost log. But a refusal may have been
     * overtaken on its way, and a follower refuses a late request of an earlier term in the name of the present one.
     */
    private boolean isOutdated(AppendEntriesFailureResponse refusal, long logEnd) {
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
            platform.after(0, () -> shortLogs.remove(target));
            raft.accept(RaftCodec.notAppended(target, append.getTerm(), previous + 1, sequence));
            return true;
        }
        // It also announces each commit, which doubles the traffic and which no follower needs before the next message.
        return sequence == 0 && platform.now() - sentAtMillis.getOrDefault(target, Time.LONG_AGO) < QUIET_MILLIS;
    }
}
