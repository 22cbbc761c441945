package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.catalog.StandingMemory;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.overlay.HeldStates;
import java.util.Arrays;
import java.util.List;

/**
 * Drops from the tables the states that {@link HeldStates} has no room for. A row is passed on as it is held, so a host
 * with room may be sent a dropped cell too. Whoever has room for one asks the row's issuer for it.
 */
final class TableMemory {
    private final NodeContext context;
    private final View view;
    private final StandingMemory memory;
    private final GossipSender sender;
    private final HeldStates held;
    private boolean mayFetch;

    TableMemory(NodeContext context, Lifecycle lifecycle, View view, StandingMemory memory, GossipSender sender) {
        this.context = context;
        this.view = view;
        this.memory = memory;
        this.sender = sender;
        this.held = new HeldStates(memory, context.log);
        lifecycle.untilLeaving(TurnStep.EXPIRE, this::review).wokenBy(view.rowChanges, memory.retries);
        memory.retries.listen(() -> mayFetch = true);
    }

    private long review() {
        long bytes = 0;
        int copies = 1;
        boolean anyDropped = false;
        for (Table table : view.tables()) {
            bytes += table.stateBytes();
            anyDropped |= table.hasDroppedCells();
            copies += view.below(table) != null && view.issues(table) ? 1 : 0;
        }
        if (anyDropped || !held.tryHoldAll(copies * bytes)) {
            held.review(
                    view.tables().stream()
                            .flatMap(table -> received(table).stream())
                            .map(row -> row.cells)
                            .toList(),
                    copies);
            view.tables().forEach(table -> received(table).forEach(row -> dropOrFetch(table, row)));
        }
        mayFetch = false;
        return Time.NEVER;
    }

    private List<Row> received(Table table) {
        return Arrays.stream(table.live())
                .filter(row -> row.version.issuer() != context.instance)
                .toList();
    }

    private void dropOrFetch(Table table, Row row) {
        Row kept = row.withCells(held.kept(row.cells));
        if (kept != null) {
            view.put(table, kept);
        }
        if (held.lacks(row.cells)) {
            if (mayFetch) {
                sender.fetch(row);
            }
            memory.retryLater();
        }
    }
}
