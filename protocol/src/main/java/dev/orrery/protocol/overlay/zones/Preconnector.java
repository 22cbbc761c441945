package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Task;
import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.NodeContext;

/**
 * Shakes hands ahead of time with the issuers of other zones, so that a query from this host takes one round trip to the
 * farthest of them, and not two. In a large fleet it does nothing, since each issuer would hold a session with every host.
 */
final class Preconnector {
    private static final int MAX_HOSTS = 1_000;

    private final NodeContext context;
    private final ZoneTiming timing;
    private final View view;
    private final Task task;
    private long dueAt = Time.NEVER;

    Preconnector(NodeContext context, ZoneTiming timing, Lifecycle lifecycle, View view) {
        this.context = context;
        this.timing = timing;
        this.view = view;
        this.task = lifecycle.whileMember(TurnStep.GOSSIP, this::connectIfDue).wokenBy(view.contactChanges);
    }

    /** For {@link Convergence}: a host that has long been running has its sessions already. */
    void connectNow() {
        dueAt = Time.LONG_AGO;
        task.wake();
    }

    /** It waits for the tables to settle, and for a random time, so that not every host calls a new issuer at once. */
    private long connectIfDue() {
        if (dueAt == Time.NEVER && view.tables().size() > 1) {
            dueAt = context.aboutIn(2 * timing.graceMillis());
        } else if (context.now() >= dueAt) {
            dueAt = Time.NEVER;
            if (view.summary(view.root()).members() <= MAX_HOSTS) {
                view.tables()
                        .subList(0, view.tables().size() - 1)
                        .forEach(table -> table.others()
                                .forEach(row -> context.transport.connect(
                                        row.head().issuer().address())));
            }
        }
        return dueAt;
    }
}
