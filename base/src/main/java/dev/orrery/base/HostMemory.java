package dev.orrery.base;

import dev.orrery.api.OrreryException;
import dev.orrery.base.MemoryBudget.Reservation;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One host's use of its {@link MemoryBudget}. Work that does not fit is refused with an {@link OrreryException} that
 * names the host and the work. Any thread may use it.
 */
public final class HostMemory {
    private final String host;
    private final MemoryBudget budget;
    private final MemoryBudget standing;
    private final MemoryBudget caches;
    private final MemoryBudget folding;
    private final MemoryBudget unsent;

    public HostMemory(String host, MemoryBudget budget) {
        this.host = host;
        this.budget = budget;
        // The guarantees keep modest standing queries current during a flood of requests.
        this.standing = budget.part(budget.capacityBytes() / 2, budget.capacityBytes() / 8);
        this.folding = budget.part(budget.capacityBytes(), budget.capacityBytes() / 8);
        this.caches = budget.part(budget.capacityBytes() / 4);
        this.unsent = budget.part(budget.capacityBytes() / 2);
    }

    public MemoryBudget budget() {
        return budget;
    }

    /** The part for what stays until a user removes it: standing queries, attributes and ballots. It is capped, so that requests have room. */
    public MemoryBudget standing() {
        return standing;
    }

    /** The part in which the node's thread lifts and merges standing states, one at a time. */
    public MemoryBudget folding() {
        return folding;
    }

    /** The part for what may be dropped: caches, and messages that wait for a slow reader. */
    public MemoryBudget caches() {
        return caches;
    }

    /** The part for responses and events that wait for their clients. It is capped, since a client need never read. */
    public MemoryBudget unsent() {
        return unsent;
    }

    public long refusals() {
        return budget.refusals();
    }

    /** A reservation for a request, or for something else that must not be dropped. */
    public Reservation open() {
        return budget.open();
    }

    /**
     * Grows a reservation, or throws. One that stays small is never refused.
     *
     * @param what completes "has too little memory for"
     */
    public void grow(String what, Reservation reservation, long bytes) {
        long wantedBytes = reservation.bytes() + Math.max(0, bytes);
        if (wantedBytes <= MemoryMeter.SMALL_BYTES) {
            reservation.resize(wantedBytes);
        } else if (!reservation.tryResize(wantedBytes)) {
            throw refusal(what, reservation, wantedBytes);
        }
    }

    /**
     * Runs a computation under a {@link MemoryMeter}, or throws. It can be stopped at any allocation, so it must change
     * nothing that outlives it.
     */
    public <T extends @Nullable Object> T run(String what, Supplier<T> computation) {
        try (Reservation reservation = open()) {
            return run(what, reservation, computation);
        }
    }

    /** The same, for a result that the caller keeps: what it took is added to the reservation. */
    public <T extends @Nullable Object> T run(String what, Reservation keeping, Supplier<T> computation) {
        return run(keeping, computation, wantedBytes -> refusal(what, keeping, wantedBytes));
    }

    /** The same, with an error of the caller's own for the bytes that were wanted. */
    public static <T extends @Nullable Object> T run(
            Reservation keeping, Supplier<T> computation, LongFunction<OrreryException> refusal) {
        try {
            return MemoryMeter.run(keeping, computation);
        } catch (MemoryMeter.Exceeded e) {
            throw refusal.apply(e.wantedBytes);
        }
    }

    /** The error for work that wanted a reservation to hold so much in all. */
    public OrreryException refusal(String what, Reservation reservation, long wantedBytes) {
        return refusal(
                what,
                ": it needs at least " + size(wantedBytes) + ", and can have " + size(reservation.maxBytes()) + " of");
    }

    /** One whose words do not depend on how much is free. */
    public OrreryException refusal(String what) {
        return refusal(what, " in");
    }

    private OrreryException refusal(String what, String detail) {
        budget.countRefusal();
        return new OrreryException(
                OrreryException.Kind.UNAVAILABLE,
                host + " has too little memory for " + what + detail + " the budget of " + size(budget.capacityBytes())
                        + "; ask for less, or give that agent a larger heap");
    }

    private static String size(long bytes) {
        return bytes < 10 << 20 ? (bytes >> 10) + " KiB" : (bytes >> 20) + " MiB";
    }
}
