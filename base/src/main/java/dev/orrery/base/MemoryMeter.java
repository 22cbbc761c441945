package dev.orrery.base;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Counts what one computation allocates, and stops it when its reservation cannot grow.
 *
 * <p>How much a query or a message will take is not known until it has been evaluated or decoded, and by then it is too
 * late. So the code that allocates in proportion to its input reports each allocation here first: {@link ByteReader},
 * {@link ByteWriter}, and SQL's planner, functions and rows. The meter belongs to the thread while {@link HostMemory#run}
 * runs, so that none of that code needs a parameter for it. Outside of one, reports are ignored.
 *
 * <p>The sizes are estimates for a 64-bit JVM with compressed references, and depend only on the input. So a simulation
 * refuses the same work in every run.
 */
public final class MemoryMeter {
    /** A computation this small is never refused, so that an agent with no room can still be probed and repaired. */
    public static final int SMALL_BYTES = 16 << 10;

    /** A small object, and a reference to it. */
    public static final int OBJECT_BYTES = 32;

    private static final ThreadLocal<MemoryMeter> CURRENT = new ThreadLocal<>();

    /** Unwinds the computation. No code but {@link HostMemory} can catch it by name. */
    static final class Exceeded extends RuntimeException {
        final long wantedBytes;

        private Exceeded(long wantedBytes) {
            super(null, null, false, false);
            this.wantedBytes = wantedBytes;
        }
    }

    private final MemoryBudget.Reservation reservation;
    private final long startBytes;
    private long chargedBytes;
    private long allowedBytes = SMALL_BYTES;

    private MemoryMeter(MemoryBudget.Reservation reservation) {
        this.reservation = reservation;
        this.startBytes = reservation.bytes();
    }

    /** Reports memory that the computation may keep until its end, or in its result. */
    public static void charge(long bytes) {
        MemoryMeter meter = CURRENT.get();
        if (meter != null) {
            meter.require(bytes);
            meter.chargedBytes += bytes;
        }
    }

    /** Reports memory that is needed only for a moment, such as a copy. */
    public static void expect(long bytes) {
        MemoryMeter meter = CURRENT.get();
        if (meter != null) {
            meter.require(bytes);
        }
    }

    /** Leaves the reservation larger by what was charged, or as it was if the computation throws. */
    static <T extends @Nullable Object> T run(MemoryBudget.Reservation reservation, Supplier<T> computation) {
        MemoryMeter outer = CURRENT.get();
        MemoryMeter meter = new MemoryMeter(reservation);
        long keptBytes = 0;
        CURRENT.set(meter);
        try {
            T result = computation.get();
            keptBytes = meter.chargedBytes;
            return result;
        } finally {
            CURRENT.set(outer);
            reservation.resize(meter.startBytes + keptBytes);
        }
    }

    private void require(long moreBytes) {
        long wanted = chargedBytes + moreBytes;
        if (wanted > allowedBytes) {
            // It takes a little extra, so that most reports need not take the budget's lock.
            if (!reservation.tryResize(startBytes + wanted + SMALL_BYTES)) {
                throw new Exceeded(startBytes + wanted);
            }
            allowedBytes = wanted + SMALL_BYTES;
        }
    }
}
