package dev.orrery.coordination.locks.voter;

import dev.orrery.base.Scheduler;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.services.Disk;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.log.SnapshotEntry;
import java.util.List;

/** Reads voters' stored logs. It is in this package to reach the journal. */
public final class Logs {
    private Logs() {}

    /** Whether one voter's log remembers a write by another that a copy of the other's log lacks. */
    public static boolean provesStale(List<byte[]> witness, List<byte[]> copy) {
        Journal old = open(copy);
        LogRuns.Mark heard = open(witness).runs().heardFrom(old.member().id());
        return heard != null && !old.runs().contains(heard);
    }

    public static int term(List<byte[]> batches) {
        return open(batches).term();
    }

    public static boolean snapshotIsWhole(List<byte[]> batches) {
        SnapshotEntry snapshot = open(batches).restored().getSnapshotEntry();
        List<?> chunks = (List<?>) snapshot.getOperation();
        return chunks.size() == ((SnapshotChunk) chunks.get(0)).getSnapshotChunkCount();
    }

    /** Sends what a follower answers to a late request of an earlier term that follows the end of its log. */
    public static void refuseLateRequest(Node node, List<byte[]> follower, List<byte[]> leader) {
        Journal from = open(follower);
        refuse(node, from, open(leader).member(), from.end(), 0);
    }

    /** Sends what a follower answered to an early request that follows the end of its log, when that log was empty. */
    public static void refuseEarlyRequest(Node node, List<byte[]> follower, List<byte[]> leader) {
        refuse(node, open(follower), open(leader).member(), LogEnd.EMPTY, 1);
    }

    private static void refuse(Node node, Journal from, MemberId to, LogEnd end, long sequence) {
        List<LogRuns.Mark> runs = from.runs().all();
        PeerMessage message = new PeerMessage(
                from.member(),
                from.bootstrap().group(),
                to.id(),
                end,
                runs.get(runs.size() - 2),
                List.of(),
                null,
                new RaftTiming.Pace(250, 0),
                RaftCodec.notAppended(from.member(), from.term(), from.end().index() + 1, sequence));
        node.services().messenger().send(to.name(), PeerMessage.TOPIC, message.encode());
    }

    private static Journal open(List<byte[]> batches) {
        return new Journal(new Scheduler(), Disk.NONE, batches, new MemberId("/reader", 1), error -> {});
    }
}
