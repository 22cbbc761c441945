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
 * Other rows hold them up for at most ten failure timeouts, or steady pushes could do so for good.
 */
final class LargeChanges {
    private static final long MIN_BYTES = 4_096;
    private static final int MAX_BUSY_TIMEOUTS = 10;

    private final NodeContext context;
    private final ZoneTiming timing;
    private final View view;
    private final Lag lag;
    private final RowSender sender;

    /** When this host last asked a peer for rows. */
    private long askedAt = Time.LONG_AGO;

    /** Since when other rows have been arriving each time that it asked. */
    private long busySince;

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
        long now = context.now();
        boolean arriving =
                context.transport.receiving(type -> MessageType.PUSH.hasCode(type) || MessageType.ROWS.hasCode(type));
        long sinceAskedMillis = context.time.since(askedAt);
        askedAt = now;
        busySince = arriving && sinceAskedMillis < timing.gossipMillis() ? busySince : now;
        waitingSince = lag.since() == Time.NEVER && sinceAskedMillis < timing.cutOffMillis() ? waitingSince : now;
        long timeoutMillis = context.config.failureTimeoutMillis();
        boolean takes = (now - waitingSince >= timeoutMillis || view.issues(view.deepestSharedWith(peer.name())))
                && (now >= suppliesBy || peer.address().equals(supplier))
                && (!arriving || now - busySince >= MAX_BUSY_TIMEOUTS * timeoutMillis);
        busySince = takes ? now : busySince;
        if (takes && now >= suppliesBy) {
            supplier = peer.address();
            suppliesBy = now + 2 * timing.toward(peer.address(), context).roundTripMillis();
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
