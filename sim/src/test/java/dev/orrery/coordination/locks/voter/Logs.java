package dev.orrery.coordination.locks.voter;

import dev.orrery.coordination.support.Disk;
import io.microraft.model.log.SnapshotChunk;
import io.microraft.model.log.SnapshotEntry;
import java.util.List;

/** Reads voters' stored logs. It is in this package to reach the journal. */
public final class Logs {
    private Logs() {}

    /** Whether one voter's log remembers a write by another that a copy of the other's log lacks. */
    public static boolean provesStale(List<byte[]> witness, List<byte[]> copy) {
        Journal old = open(copy);
        Runs.Mark heard = open(witness).runs().heardFrom(old.seat().id());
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

    private static Journal open(List<byte[]> batches) {
        return new Journal(Disk.NONE, batches, new Seat("/reader", 1));
    }
}
