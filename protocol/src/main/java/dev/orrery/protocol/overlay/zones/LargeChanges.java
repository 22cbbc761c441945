package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Time;
import dev.orrery.protocol.host.MessageType;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.Peer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps gossip from sending a large change across a narrow link many times. Such a change takes a while to cross, and
 * meanwhile every exchange over that link finds it lacking. So whoever asks for rows also says whether it takes large changes.
 *
 * <p>It takes them from one peer at a time, while no other rows are arriving, and only where it issues its own row, as it
 * does pushes. Any other host takes them once it has waited for a failure timeout with no word that they are on their way.
 * A host that has kept asking for ten failure timeouts takes them whatever else is arriving, so that none is put off for good.
 */
final class LargeChanges {
    private static final long MIN_BYTES = 4_096;
    private static final int MAX_WAIT_TIMEOUTS = 10;

    private final NodeContext context;
    private final ZoneTiming timing;
    private final View view;
    private final Lag lag;
    private final RowSender sender;

    /** When this host last asked a peer for rows. */
    private long askedAt = Time.LONG_AGO;

    private long askingSince;

    /** Since when it has kept asking with no word of rows that are on their way. */
    private long waitingSince;

    /** The peer that may be about to send some. */
    private @Nullable Address supplier;

    private long suppliesBy = Time.LONG_AGO;

    LargeChanges(NodeContext context, ZoneTiming timing, View view, Lag lag, RowSender sender) {
        this.context = context;
        this.timing = timing;
        this.view = view;
        this.lag = lag;
        this.sender = sender;
    }

    /** To be called for each request for rows. */
    boolean takesFrom(Peer peer) {
        boolean keepsAsking = context.time.since(askedAt) < timing.gossipMillis();
        boolean waits = lag.since() == Time.NEVER && context.time.since(askedAt) < timing.cutOffMillis();
        askingSince = keepsAsking ? askingSince : context.now();
        waitingSince = waits ? waitingSince : context.now();
        askedAt = context.now();
        if (context.time.since(askingSince) >= MAX_WAIT_TIMEOUTS * context.config.failureTimeoutMillis()) {
            askingSince = context.now();
            return true;
        }
        boolean overdue = context.time.since(waitingSince) >= context.config.failureTimeoutMillis();
        boolean takes = (overdue || view.issues(view.deepestSharedWith(peer.name())))
                && (context.now() >= suppliesBy || peer.address().equals(supplier))
                && !context.transport.receiving(
                        type -> MessageType.PUSH.hasCode(type) || MessageType.ROWS.hasCode(type));
        if (takes && context.now() >= suppliesBy) {
            supplier = peer.address();
            suppliesBy =
                    context.now() + 2 * timing.toward(peer.address(), context).roundTripMillis();
        }
        return takes;
    }

    void answeredBy(Peer peer) {
        if (peer.address().equals(supplier)) {
            suppliesBy = Time.LONG_AGO;
        }
    }

    /** What not to send to a peer that has asked for rows. A whole row always goes, since it may be the only news of another group. */
    Predicate<Update> withheldFrom(Peer peer, boolean takes) {
        boolean sends = takes && !sender.isCatchingUp(peer.address());
        return update -> !sends && update instanceof Delta && update.sizeBytes() > MIN_BYTES;
    }
}
