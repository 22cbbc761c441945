package dev.orrery.protocol.overlay.zones;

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
    private long dueAt = Time.NEVER;

    Preconnector(NodeContext context, ZoneTiming timing, Lifecycle lifecycle, View view) {
        this.context = context;
        this.timing = timing;
        this.view = view;
        lifecycle.whileMember(TurnStep.GOSSIP, this::connectIfDue).wokenBy(view.contactChanges);
    }

    /** It waits for the tables to settle, and for a random time, so that not every host calls a new issuer at once. */
    private long connectIfDue() {
        if (dueAt == Time.NEVER && view.tables().size() > 1) {
            dueAt = context.aboutIn(timing.settleMillis());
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
