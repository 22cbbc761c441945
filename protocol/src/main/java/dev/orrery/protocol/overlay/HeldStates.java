package dev.orrery.protocol.overlay;

import dev.orrery.base.MemoryBudget.Reservation;
import dev.orrery.protocol.catalog.StandingMemory;
import dev.orrery.protocol.catalog.SystemQuery;
import dev.orrery.protocol.host.NodeLog;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the standing states that other hosts send within the memory budget. When they do not all fit, the queries whose
 * states are largest are refused, and their cells are {@linkplain Cell#isDropped dropped}. A dropped cell still knows its
 * size, so a query is taken back only when it will fit.
 */
public final class HeldStates {
    /** So much is always held, so that ordinary queries go on however full the budget is. */
    private static final long FREE_BYTES = 256 << 10;

    /** Dropping a state this small would save nothing. */
    private static final long MIN_DROPPED_BYTES = 128;

    private final StandingMemory memory;
    private final NodeLog log;
    private final Reservation held;

    /** The reasons, by query id. */
    private Map<Long, String> refused = Map.of();

    private boolean mayTakeBack;

    public HeldStates(StandingMemory memory, NodeLog log) {
        this.memory = memory;
        this.log = log;
        this.held = memory.open();
        memory.retries.listen(() -> mayTakeBack = !refused.isEmpty());
    }

    /** Reserves so much, if no query is refused and there is room. If not, {@link #review} must follow. */
    public boolean tryHoldAll(long bytes) {
        return refused.isEmpty() && held.tryResize(Math.max(0, bytes - FREE_BYTES));
    }

    /**
     * Decides which queries are refused, and returns whether any was taken back.
     *
     * @param copies how many times this host holds each state, counting what it merges from them
     */
    public boolean review(List<Cells> all, int copies) {
        Map<Long, Long> sizes = new TreeMap<>();
        for (Cells cells : all) {
            for (int i = 0; i < cells.size(); i++) {
                if (cells.at(i).stateBytes() >= MIN_DROPPED_BYTES && !SystemQuery.isSystem(cells.idAt(i))) {
                    sizes.merge(cells.idAt(i), copies * cells.at(i).stateBytes(), Long::sum);
                }
            }
        }
        Map<Long, String> latest = new HashMap<>(2);
        long room = held.maxBytes() + FREE_BYTES;
        long bytes = 0;
        for (Map.Entry<Long, Long> query :
                sizes.entrySet().stream().sorted(Map.Entry.comparingByValue()).toList()) {
            String reason = refused.get(query.getKey());
            // One that is taken back must fit with some to spare, or it would come and go.
            long needed = reason == null ? query.getValue() : query.getValue() * 5 / 4;
            if (bytes + needed <= room && (reason == null || mayTakeBack)) {
                bytes += query.getValue();
            } else {
                latest.put(query.getKey(), reason == null ? refuse() : reason);
                memory.retryLater();
            }
        }
        boolean tookBack = !latest.keySet().containsAll(refused.keySet());
        refused = latest;
        memory.dropStatesOf(latest.keySet());
        mayTakeBack = false;
        held.resize(Math.max(0, bytes - FREE_BYTES));
        return tookBack;
    }

    /** Null unless the query is refused. */
    public @Nullable String refusal(long queryId) {
        return refused.get(queryId);
    }

    /** The same object if there is nothing to drop. */
    public Cells kept(Cells cells) {
        return cells.map(this::kept);
    }

    public Cell kept(long queryId, Cell cell) {
        String reason = refused.get(queryId);
        return reason == null || cell.sizeBytes() < MIN_DROPPED_BYTES ? cell : cell.dropped(reason);
    }

    /** Whether a cell was dropped that there is room for, so that it should be fetched again. */
    public boolean lacks(Cells cells) {
        for (int i = 0; i < cells.size(); i++) {
            if (cells.at(i).isDropped() && !refused.containsKey(cells.idAt(i))) {
                return true;
            }
        }
        return false;
    }

    private String refuse() {
        String reason = String.valueOf(memory.refuse().getMessage());
        log.warn("held", "dropped other hosts' states: " + reason);
        return reason;
    }
}
