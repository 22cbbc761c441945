package dev.orrery.base;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The memory that an agent's work may take together: requests, states in flight, queues, constants and caches.
 *
 * <p>Each piece of work holds a {@link Reservation}, and grows it before it allocates. A reservation may grow only while it
 * leaves as much free as it holds. So as memory runs short the largest work is refused first, and small work still fits.
 * Any thread may use the budget; a reservation belongs to one thread at a time.
 */
public final class MemoryBudget {
    private final long capacityBytes;
    private final AtomicLong usedBytes = new AtomicLong();

    public MemoryBudget(long capacityBytes) {
        this.capacityBytes = capacityBytes;
    }

    public long capacityBytes() {
        return capacityBytes;
    }

    public long usedBytes() {
        return usedBytes.get();
    }

    /** A reservation that holds nothing yet. */
    public Reservation open() {
        return new Reservation();
    }

    /** The memory that one piece of work holds. */
    public final class Reservation implements AutoCloseable {
        private long heldBytes;

        private Reservation() {}

        public long bytes() {
            return heldBytes;
        }

        /** Returns false, and changes nothing, if there is no room. */
        public boolean tryGrow(long bytes) {
            long after = heldBytes + bytes;
            for (long used = usedBytes.get(); after <= capacityBytes - used - bytes; used = usedBytes.get()) {
                if (usedBytes.compareAndSet(used, used + bytes)) {
                    heldBytes = after;
                    return true;
                }
            }
            return false;
        }

        public void shrink(long bytes) {
            assert bytes <= heldBytes : "more was given back than was held";
            heldBytes -= bytes;
            usedBytes.addAndGet(-bytes);
        }

        /** Gives everything back. It may be called again. */
        @Override
        public void close() {
            shrink(heldBytes);
        }
    }
}
