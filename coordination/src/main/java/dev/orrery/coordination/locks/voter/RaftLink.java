package dev.orrery.coordination.locks.voter;

import dev.orrery.coordination.locks.wire.Timers;
import dev.orrery.protocol.Posts;
import dev.orrery.protocol.support.Time;
import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import io.microraft.RaftEndpoint;
import io.microraft.model.message.AppendEntriesFailureResponse;
import io.microraft.model.message.AppendEntriesRequest;
import io.microraft.model.message.PreVoteRequest;
import io.microraft.model.message.RaftMessage;
import io.microraft.model.message.VoteRequest;
import io.microraft.transport.Transport;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Carries Raft's messages between seats, as posts that wait for the journal. */
final class RaftLink implements Transport {
    static final String TOPIC = "locks.raft";

    /** Well under the period of heartbeats. */
    private static final long QUIET_MILLIS = 100;

    /**
     * A message with what surrounds it.
     *
     * @param lastIndex where the sender's log ends
     */
    record Letter(long group, long toSeat, long lastIndex, RaftMessage message) {
        static Letter decode(String sender, byte[] bytes) {
            ByteReader in = new ByteReader(bytes);
            Seat from = new Seat(sender, in.fixed64());
            return new Letter(in.fixed64(), in.fixed64(), in.varint(), RaftCodec.read(from, in));
        }
    }

    private final Posts posts;
    private final Journal journal;
    private final Timers timers;
    private final long group;
    private final Consumer<RaftMessage> raft;
    private final Map<RaftEndpoint, Long> sentAtMillis = new HashMap<>();
    private final Map<RaftEndpoint, Long> heardAtMillis = new HashMap<>();
    private final Map<RaftEndpoint, Long> shortLogs = new HashMap<>();

    RaftLink(Posts posts, Journal journal, Timers timers, long group, Consumer<RaftMessage> raft) {
        this.posts = posts;
        this.journal = journal;
        this.timers = timers;
        this.group = group;
        this.raft = raft;
    }

    void receive(Letter letter) {
        RaftEndpoint sender = letter.message().getSender();
        heardAtMillis.put(sender, timers.now());
        if (letter.message() instanceof AppendEntriesFailureResponse) {
            shortLogs.put(sender, letter.lastIndex());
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
        sentAtMillis.put(target, timers.now());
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
        return timers.now() - heardAtMillis.getOrDefault(seat, Time.LONG_AGO) < 1_000;
    }

    /** Raft is safe under any loss and any refusal, so neither shortcut can harm it. */
    private boolean isNeedless(RaftEndpoint target, AppendEntriesRequest append) {
        // MicroRaft looks for the end of a follower's log one round trip an entry. Those past it are refused from here.
        long previous = append.getPreviousLogIndex();
        long sequence = append.getFlowControlSequenceNumber();
        Long end = shortLogs.remove(target);
        if (end != null && previous > end && append.getLogEntries().isEmpty() && sequence != 0) {
            shortLogs.put(target, end);
            timers.at(timers.now(), () -> shortLogs.remove(target));
            raft.accept(RaftCodec.notAppended(target, append.getTerm(), previous + 1, sequence));
            return true;
        }
        // It also announces each commit, which doubles the traffic and which no follower needs before the next message.
        return sequence == 0 && timers.now() - sentAtMillis.getOrDefault(target, Time.LONG_AGO) < QUIET_MILLIS;
    }
}
