package dev.orrery.sim.faults;

import dev.orrery.sim.cluster.SimulatedHost;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A lower bound on the disks that hold one write, worked out from what the documents promise and never from what hosts
 * say that they hold. Losing the write is excusable only if the bound allows that every copy is gone or out of reach.
 */
final class Copies {
    /** Where a write is once the fleet has been calm. */
    enum Spread {
        TWO_HOSTS,
        EVERY_HOST
    }

    final SimulatedHost writer;

    private final Spread spread;

    /** The hosts that are known to have it. */
    private final Set<SimulatedHost> holders = new HashSet<>();

    /** So many of these have it too, and nobody knows which. */
    private final Set<SimulatedHost> pool = new HashSet<>();

    private int inPool;
    private long acknowledgedAt = Long.MAX_VALUE;

    /** @param others the hosts, one of which must store the write before it is acknowledged */
    Copies(SimulatedHost writer, Collection<SimulatedHost> others, Spread spread) {
        this.writer = writer;
        this.spread = spread;
        holders.add(writer);
        pool.addAll(others);
        pool.remove(writer);
        inPool = pool.isEmpty() ? 0 : 1;
    }

    void acknowledge(long now) {
        acknowledgedAt = now;
    }

    boolean isAcknowledged() {
        return acknowledgedAt != Long.MAX_VALUE;
    }

    boolean wasAcknowledgedBefore(long millis) {
        return acknowledgedAt < millis;
    }

    /** Whether it was acknowledged, and one of these hosts must have it. */
    boolean isSurelyWithin(Collection<SimulatedHost> hosts) {
        return isAcknowledged()
                && (hosts.stream().anyMatch(holders::contains)
                        || (inPool > 0
                                && pool.size()
                                                - hosts.stream()
                                                        .filter(pool::contains)
                                                        .count()
                                        < inPool));
    }

    /** The writer knew of no other host, and may have acknowledged the write by itself. */
    void writerWasAlone() {
        inPool = 0;
    }

    void added(SimulatedHost host) {
        if (!isAcknowledged()) {
            pool.add(host);
        }
    }

    void wiped(SimulatedHost host) {
        holders.remove(host);
        if (pool.contains(host)) {
            inPool = Math.max(0, inPool - 1);
            if (isAcknowledged()) {
                pool.remove(host);
            }
        }
    }

    /** The group has been calm since then, for long enough to have copied on all that any of it held. */
    void spreadThrough(List<SimulatedHost> group, long since) {
        if (acknowledgedAt > since || !isSurelyWithin(group)) {
            return;
        }
        if (spread == Spread.EVERY_HOST || group.size() <= 2) {
            holders.addAll(group);
        } else {
            pool.clear();
            pool.addAll(group);
            inPool = 2;
        }
    }

    @Override
    public String toString() {
        return "by " + writer + (isAcknowledged() ? ", acknowledged at " + acknowledgedAt : ", not acknowledged");
    }
}
