package dev.orrery.protocol.overlay;

import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Transfer;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Fits the states of one message to a peer for which a message was lately refused for lack of memory. The largest
 * travel {@linkplain Cell#isDropped dropped}. Otherwise they would hold up the rest of their row or link for ever.
 */
public final class StateAllowance {
    /** An agent with the smallest heap has room for a message with this much. */
    private static final long BYTES = 2 << 20;

    private final String reason;
    /** States of this size and more are dropped. */
    private long tooLargeBytes = Long.MAX_VALUE;

    private StateAllowance(String reason, List<Long> ascendingSizes) {
        this.reason = reason;
        long bytes = 0;
        for (long size : ascendingSizes) {
            bytes += size;
            if (bytes > BYTES) {
                tooLargeBytes = size;
                return;
            }
        }
    }

    /** Null if the peer can be sent everything. */
    public static @Nullable StateAllowance of(NodeContext context, Address peer, Supplier<Stream<Cell>> cells) {
        Transfer.Failure refusal = context.transport.lateRefusal(peer);
        if (refusal == null) {
            return null;
        }
        String host = refusal == Transfer.Failure.NO_ROOM_HERE ? context.self.name() : "the host at " + peer;
        return new StateAllowance(
                host + " has too little memory for all the standing queries' states in one message",
                cells.get().map(Cell::sizeBytes).sorted().toList());
    }

    /** Whether all would travel, counting those that are dropped now. */
    public static boolean covers(Cells cells) {
        return cells.stream().mapToLong(Cell::stateBytes).sum() <= BYTES;
    }

    /** The cell as it is to be sent. */
    public Cell fit(Cell cell) {
        return cell.sizeBytes() < tooLargeBytes ? cell : cell.dropped(reason);
    }
}
