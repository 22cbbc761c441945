package dev.orrery.protocol.overlay.zones;

import dev.orrery.base.Time;
import dev.orrery.base.TurnStep;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Peer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds out that peers cannot reach this host at the address that it advertises, from traffic that flows anyway.
 *
 * <p>Such a host still gets answers to its own packets, since those go to wherever a packet came from. But pings go to the
 * advertised address, so none arrives, and its row is evicted. It learns of that by gossip, refutes it, and is evicted again.
 *
 * <p>Neither sign is enough alone. A host gets no pings for a while if the peer before it in the ring has failed, and it is
 * evicted now and then under heavy loss. So the verdict needs evictions that go on for two failure timeouts with no ping between
 * them. It is lifted by a ping that comes as long after the last eviction.
 */
final class Reachability {
    private final NodeContext context;
    private final View view;
    private volatile Optional<String> problem = Optional.empty();

    /** The row of this host that was evicted, if no host outside it has pinged since. */
    private @Nullable Key evictedRow;

    private long firstEvictedAt;
    private long lastEvictedAt = Time.LONG_AGO;
    private long lastLineage;

    Reachability(NodeContext context, Lifecycle lifecycle, View view) {
        this.context = context;
        this.view = view;
        // This step comes before the one in which Issuer replaces a tombstone.
        lifecycle.whileMember(TurnStep.EXPIRE, this::lookForEviction).wokenBy(view.rowChanges);
        context.moved.listen(this::forget);
    }

    /** Any thread may call it. */
    Optional<String> problem() {
        return problem;
    }

    /** Hosts behind one NAT reach each other, so a ping from within the evicted row shows nothing. */
    void pinged(Peer from) {
        if (evictedRow != null && evictedRow.covers(from.name())) {
            return;
        }
        evictedRow = null;
        if (problem.isPresent() && context.time.since(lastEvictedAt) >= patienceMillis()) {
            problem = Optional.empty();
            context.log.info("advertised", "other hosts reach this one at " + context.self.address() + " again");
        }
    }

    private long lookForEviction() {
        if (view.isAlone()) {
            forget();
            return Time.NEVER;
        }
        for (Table table : view.tables()) {
            Tombstone tombstone = table.tombstone(table.own);
            if (tombstone != null && tombstone.row().version.status() == Row.Status.FAILED && view.issues(table)) {
                evicted(tombstone.row());
                break;
            }
        }
        return Time.NEVER;
    }

    private void evicted(Row tombstone) {
        if (tombstone.lineage == lastLineage) {
            return;
        }
        lastLineage = tombstone.lineage;
        lastEvictedAt = context.now();
        if (evictedRow == null) {
            evictedRow = tombstone.key();
            firstEvictedAt = context.now();
        } else if (problem.isEmpty() && context.time.since(firstEvictedAt) >= patienceMillis()) {
            String reason = "other hosts answer this one, but cannot reach it at " + context.self.address()
                    + " and keep counting it as failed: correct --advertise, or have the firewall or NAT pass UDP port "
                    + context.self.address().port();
            problem = Optional.of(reason);
            context.log.warn("advertised", reason);
        }
    }

    private void forget() {
        evictedRow = null;
        problem = Optional.empty();
    }

    private long patienceMillis() {
        return 2 * context.config.failureTimeoutMillis();
    }
}
