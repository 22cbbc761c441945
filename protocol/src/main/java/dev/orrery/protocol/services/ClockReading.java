package dev.orrery.protocol.services;

import dev.orrery.base.ByteReader;

/**
 * What one run of a caller said its time was, when this host asked. Its clock cannot have been further on when the
 * question left, however long the question and the answer took.
 *
 * @param askedAtMillis on this host's clock
 * @param suspendedMillis for how long this host had been suspended by then. Once that grows, the reading is no good
 * @param saidMillis on the caller's clock
 */
record ClockReading(long run, long saidMillis, long askedAtMillis, long suspendedMillis) {
    /** Two clocks may differ in rate by one part in this many. */
    private static final long DRIFT = 100;

    private static final long ROUNDING_MILLIS = 2;

    static ClockReading read(ByteReader in) {
        return new ClockReading(in.fixed64(), CallStamp.readTime(in), CallStamp.readTime(in), CallStamp.readTime(in));
    }

    /** The most that a call's age can be. It is negative for a stamp from the future. */
    long maxAgeMillis(CallStamp stamp, long now) {
        long elapsed = now - askedAtMillis;
        long before = minAgeMillis(stamp);
        return before + elapsed + (Math.abs(before) + elapsed) / DRIFT + ROUNDING_MILLIS;
    }

    long minAgeMillis(CallStamp stamp) {
        return saidMillis - stamp.madeAtMillis();
    }
}
