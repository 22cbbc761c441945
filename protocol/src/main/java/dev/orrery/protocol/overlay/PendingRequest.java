package dev.orrery.protocol.overlay;

import dev.orrery.base.Time;
import dev.orrery.protocol.host.NodeContext;
import dev.orrery.protocol.transport.Address;
import java.util.List;
import java.util.function.Consumer;

/**
 * A request on its way over one {@link Hop}. If the hop fails over, it is sent again each second, so a host that dies after
 * taking it is noticed as surely as one that never took it, and the next candidate is tried.
 */
final class PendingRequest {
    private static final long FIRST_RETRY_MILLIS = 200;
    private static final long CHECK_MILLIS = 1_000;

    /** How long the candidates may all ignore the request before they count as missing. */
    private static final long SILENCE_MILLIS = 2_000;

    final Hop hop;

    final Consumer<Reply> done;

    private final NodeContext context;
    private final byte[] message;
    private final long deadline;
    private final List<Address> candidates;
    private int attempt = -1;
    private boolean taken;
    private long askedAt = Time.LONG_AGO;
    private long silentSince;
    private long retryMillis;

    PendingRequest(NodeContext context, Hop hop, byte[] message, long deadline, Consumer<Reply> done) {
        this.context = context;
        this.hop = hop;
        this.message = message;
        this.deadline = deadline;
        this.done = done;
        this.candidates = hop.candidates();
        this.silentSince = context.now();
    }

    boolean hasGivenUp() {
        return context.now() >= deadline
                || hop.isBroken()
                || (hop.failsOver() && !taken && context.time.since(silentSince) >= SILENCE_MILLIS);
    }

    /** The host that took the request cannot run it. */
    void declined() {
        if (taken) {
            taken = false;
            silentSince = Math.min(silentSince, askedAt);
        }
    }

    /** Returns when to call again. */
    long sendIfDue() {
        long now = context.now();
        if (!hop.failsOver() && attempt >= 0) {
            return deadline;
        }
        if (now >= askAt()) {
            if (taken) {
                silentSince = now;
            } else {
                attempt++;
            }
            taken = false;
            askedAt = now;
            int asking = attempt;
            Address address = candidates.get(asking % candidates.size());
            retryMillis = FIRST_RETRY_MILLIS + 2L * context.transport.roundTripMillis(address);
            context.transport.deliver(address, message, () -> {
                taken = true;
                attempt = asking;
            });
        }
        return !hop.failsOver()
                ? deadline
                : Math.min(Math.min(deadline, askAt()), taken ? Time.NEVER : silentSince + SILENCE_MILLIS);
    }

    private long askAt() {
        // The transport is already repeating the request to each host that has been asked.
        boolean allAsked = !taken && attempt >= candidates.size() - 1;
        return askedAt + (taken || allAsked ? CHECK_MILLIS : retryMillis);
    }
}
