package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.ByteReader;
import dev.orrery.base.Time;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Peer;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Knows since when this host has lacked a row that is stuck on its way, so that its answers do not look fresh. Agreeing with a peer
 * cannot show that, since the peer may lack the same row.
 *
 * <p>The row's sender says so in a LAG message, which is passed on wherever the row would have been: down the receiver's own branch,
 * and, if the receiver merges that table into the row above, to all who hold that row.
 */
final class Lag {
    /** In place of a table's depth: the deepest that the sender and the receiver share. */
    private static final int SHARED_TABLE = Short.MAX_VALUE;

    private record Report(long since, long holdsUntil) {}

    private final NodeContext context;
    private final ZoneTiming timing;
    private final View view;
    /** The longest lag first. A shorter one is kept behind it, since the longer may end first. */
    private final Deque<Report> reports = new ArrayDeque<>(0);

    private long relayedAt = Time.LONG_AGO;
    private int relayedFromDepth;

    Lag(NodeContext context, ZoneTiming timing, View view) {
        this.context = context;
        this.timing = timing;
        this.view = view;
    }

    static byte[] ofRowsFromSender(NodeContext context, long lagMillis) {
        return message(context, lagMillis, SHARED_TABLE);
    }

    /** {@link Time#NEVER} if no row is known to be stuck. */
    long since() {
        reports.removeIf(report -> context.now() >= report.holdsUntil);
        return reports.isEmpty() ? Time.NEVER : reports.getFirst().since;
    }

    void receive(Peer from, ByteReader in) {
        long lagMillis = in.upTo(Integer.MAX_VALUE);
        Table shared = view.deepestSharedWith(from.name());
        int staleDepth = Math.min(in.upTo(SHARED_TABLE), shared.scope.depth);
        long since = context.now() - lagMillis;
        reports.removeIf(report -> report.since >= since);
        reports.add(new Report(since, context.now() + timing.cutOffMillis()));
        Table stale = view.deepest(scope -> scope.depth <= staleDepth);
        int fromDepth = shared.scope.depth + 1;
        // This host computes its own branch of each table from those below, so any row that it issues further up is
        // stale too.
        for (int i = view.tables().indexOf(stale); i >= 0; i--) {
            Table table = view.tables().get(i);
            if (view.isHub(table) && (i > 0 || table.equals(stale))) {
                stale = view.tables().get(Math.max(0, i - 1));
                fromDepth = stale.scope.depth;
            }
        }
        if (fromDepth < relayedFromDepth || context.time.since(relayedAt) >= timing.slowRetryMillis() / 4) {
            relayedAt = context.now();
            relayedFromDepth = fromDepth;
            relay(message(context, context.time.since(since()), stale.scope.depth), fromDepth);
        }
    }

    private void relay(byte[] message, int fromDepth) {
        for (Table table : view.tables()) {
            if (table.scope.depth >= fromDepth) {
                table.others()
                        .forEach(row ->
                                context.transport.send(row.head().issuer().address(), message));
            }
        }
    }

    private static byte[] message(NodeContext context, long lagMillis, int staleDepth) {
        return context.message(MessageType.LAG)
                .varint(Math.min(lagMillis, Integer.MAX_VALUE))
                .varint(staleDepth)
                .toByteArray();
    }
}
