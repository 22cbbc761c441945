package dev.orrery.coordination.locks.voter;

import dev.orrery.sql.bytes.ByteReader;
import dev.orrery.sql.bytes.ByteWriter;
import io.microraft.model.message.RaftMessage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one seat sends another: a message of Raft's, if any, and what the two need to notice a copied log.
 *
 * @param logEnd where the sender's log ends
 * @param mark how far the sender's disk has come
 * @param runs all the sender's runs, until the receiver has shown that it knows this one; then empty
 * @param heard how far the sender has heard that the receiver's disk has come
 */
record PeerMessage(
        Seat from,
        long group,
        long toSeat,
        LogEnd logEnd,
        Runs.Mark mark,
        List<Runs.Mark> runs,
        Runs.@Nullable Mark heard,
        @Nullable RaftMessage raft) {
    static final String TOPIC = "locks.raft";

    byte[] encode() {
        ByteWriter out = new ByteWriter().fixed64(from.id()).fixed64(group).fixed64(toSeat);
        mark.write(logEnd.write(out));
        out.list(runs, Runs.Mark::write).bool(heard != null);
        if (heard != null) {
            heard.write(out);
        }
        out.bool(raft != null);
        if (raft != null) {
            RaftCodec.write(raft, out);
        }
        return out.toByteArray();
    }

    static PeerMessage read(String sender, ByteReader in) {
        Seat from = new Seat(sender, in.fixed64());
        return new PeerMessage(
                from,
                in.fixed64(),
                in.fixed64(),
                LogEnd.read(in),
                Runs.Mark.read(in),
                in.list(Runs.Mark::read),
                in.bool() ? Runs.Mark.read(in) : null,
                in.bool() ? RaftCodec.read(from, in) : null);
    }
}
