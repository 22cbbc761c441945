package dev.orrery.base;

import org.jspecify.annotations.Nullable;

/**
 * The memory that an agent's work may take together: requests, states in flight, queues, constants and caches.
 *
 * <p>Each piece of work holds a {@link Reservation}, and grows it before it allocates. A reservation may grow only while it
 * leaves as much free as it holds. So as memory runs short the largest work is refused first, and small work still fits.
 * Any thread may use a budget or a reservation.
 */
public final class MemoryBudget {
    /** One for a budget and all its parts. */
    private final Object lock;

    private final long capacityBytes;
    private final long guaranteedBytes;
    private @Nullable MemoryBudget whole;
    private long usedBytes;
    private long refusals;

    public MemoryBudget(long capacityBytes) {
        this.lock = new Object();
        this.guaranteedBytes = 0;
        this.capacityBytes = capacityBytes;
    }

    private MemoryBudget(MemoryBudget whole, long capacityBytes, long guaranteedBytes) {
        this.guaranteedBytes = guaranteedBytes;
        this.lock = whole.lock;
        this.whole = whole;
        this.capacityBytes = capacityBytes;
    }

    /** A budget whose reservations also count in this one, and must fit in both. It sets nothing aside. */
    public MemoryBudget part(long maxBytes) {
        return part(maxBytes, 0);
    }

    /** The same, but so many bytes of the part can be had even when the whole is full. */
    public MemoryBudget part(long maxBytes, long guaranteedBytes) {
        return new MemoryBudget(this, maxBytes, guaranteedBytes);
    }

    /** Notes that some work was turned away, for the metrics. */
    public void countRefusal() {
        synchronized (lock) {
            refusals++;
        }
    }

    public long refusals() {
        synchronized (lock) {
            return refusals;
        }
    }

    /** Gives all that a part holds back to the whole, for good. It is for an owner that stops with work unfinished. */
    public void detach() {
        synchronized (lock) {
            if (whole != null) {
                whole.add(-usedBytes);
                whole = null;
            }
        }
    }

    public long capacityBytes() {
        return capacityBytes;
    }

    public long usedBytes() {
        synchronized (lock) {
            return usedBytes;
        }
    }

    /** A reservation that holds nothing yet. */
    public Reservation open() {
        return new Reservation();
    }

    /** What is free both here and in every budget that this one is a part of. */
    public long freeBytes() {
        synchronized (lock) {
            long free = Math.max(0, capacityBytes - usedBytes);
            return whole == null ? free : Math.min(free, Math.max(whole.freeBytes(), guaranteedBytes - usedBytes));
        }
    }

    private void add(long bytes) {
        for (MemoryBudget budget = this; budget != null; budget = budget.whole) {
            budget.usedBytes += bytes;
        }
    }

    /** The memory that one piece of work holds. */
    public final class Reservation implements AutoCloseable {
        private long heldBytes;

        private Reservation() {}

        public long bytes() {
            synchronized (lock) {
                return heldBytes;
            }
        }

        /** The most that it could hold now. */
        public long maxBytes() {
            synchronized (lock) {
                return Math.max(heldBytes, (freeBytes() + heldBytes) / 2);
            }
        }

        /** Returns false, and changes nothing, if there is no room. */
        public boolean tryGrow(long bytes) {
            synchronized (lock) {
                boolean fits = heldBytes + bytes <= freeBytes() - bytes;
                resize(fits ? heldBytes + bytes : heldBytes);
                return fits;
            }
        }

        /** Like {@link #tryGrow}, to a size. Shrinking always succeeds. */
        public boolean tryResize(long bytes) {
            synchronized (lock) {
                if (bytes > heldBytes) {
                    return tryGrow(bytes - heldBytes);
                }
                resize(bytes);
                return true;
            }
        }

        /** Holds that much whether or not there is room. It is for what cannot be refused, and leaves less for what can. */
        public void resize(long bytes) {
            assert bytes >= 0 : "more was given back than was held";
            synchronized (lock) {
                add(bytes - heldBytes);
                heldBytes = bytes;
            }
        }

        public void shrink(long bytes) {
            synchronized (lock) {
                resize(heldBytes - bytes);
            }
        }

        /** Gives everything back. It may be called again. */
        @Override
        public void close() {
            resize(0);
        }

        MemoryBudget budget() {
            return MemoryBudget.this;
        }
    }
}
