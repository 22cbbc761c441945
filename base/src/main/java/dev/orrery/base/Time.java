package dev.orrery.base;

import java.util.function.LongSupplier;

/** The time that the node was last told, in milliseconds since an arbitrary moment. */
public final class Time implements LongSupplier {
    /** A deadline that never comes, with room to add to it. */
    public static final long NEVER = Long.MAX_VALUE / 4;

    /** The time of something that has not happened, with room to subtract it. */
    public static final long LONG_AGO = -NEVER;

    private long nowMillis = LONG_AGO;

    public long now() {
        return nowMillis;
    }

    @Override
    public long getAsLong() {
        return nowMillis;
    }

    public long since(long thenMillis) {
        return nowMillis - thenMillis;
    }

    public void advanceTo(long millis) {
        nowMillis = Math.max(nowMillis, millis);
    }
}
