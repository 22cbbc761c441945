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
    private @Nullable MemoryBudget whole;
    private long usedBytes;

    public MemoryBudget(long capacityBytes) {
        this.lock = new Object();
        this.capacityBytes = capacityBytes;
    }

    private MemoryBudget(MemoryBudget whole, long capacityBytes) {
        this.lock = whole.lock;
        this.whole = whole;
        this.capacityBytes = capacityBytes;
    }

    /** A budget whose reservations also count in this one, and must fit in both. It sets nothing aside. */
    public MemoryBudget part(long maxBytes) {
        return new MemoryBudget(this, maxBytes);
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
            return whole == null ? free : Math.min(free, whole.freeBytes());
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
