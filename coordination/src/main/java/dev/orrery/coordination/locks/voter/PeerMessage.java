package dev.orrery.coordination.locks.voter;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import io.microraft.model.message.RaftMessage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one member sends another: a message of Raft's, if any, and what the two need to notice a copied log.
 *
 * @param logEnd where the sender's log ends
 * @param mark how far the sender's disk has come
 * @param runs all the sender's runs, until the receiver has shown that it knows this one; then empty
 * @param heard how far the sender has heard that the receiver's disk has come
 */
record PeerMessage(
        MemberId from,
        long group,
        long toMember,
        LogEnd logEnd,
        LogRuns.Mark mark,
        List<LogRuns.Mark> runs,
        LogRuns.@Nullable Mark heard,
        RaftTiming.Pace pace,
        @Nullable RaftMessage raft) {
    static final String TOPIC = "locks.raft";

    byte[] encode() {
        ByteWriter out = new ByteWriter().fixed64(from.id()).fixed64(group).fixed64(toMember);
        mark.write(logEnd.write(out));
        out.list(runs, LogRuns.Mark::write).bool(heard != null);
        if (heard != null) {
            heard.write(out);
        }
        pace.write(out);
        ByteWriter inner = new ByteWriter();
        if (raft != null) {
            RaftCodec.write(raft, inner);
        }
        return out.bytes(inner.toByteArray()).toByteArray();
    }

    static PeerMessage read(String sender, ByteReader in) {
        MemberId from = new MemberId(sender, in.fixed64());
        return new PeerMessage(
                from,
                in.fixed64(),
                in.fixed64(),
                LogEnd.read(in),
                LogRuns.Mark.read(in),
                in.list(LogRuns.Mark::read),
                in.bool() ? LogRuns.Mark.read(in) : null,
                RaftTiming.Pace.read(in),
                readRaft(from, new ByteReader(in.bytes())));
    }

    private static @Nullable RaftMessage readRaft(MemberId from, ByteReader in) {
        return in.remaining() == 0 ? null : RaftCodec.read(from, in);
    }
}
