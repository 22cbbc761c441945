package dev.orrery.protocol.transport;

import dev.orrery.base.Time;

/** The round trip to one peer, estimated as in RFC 9002, section 5, and how much of it is queueing, as in RFC 6817. */
final class RoundTrip {

    private static final int INITIAL_MILLIS = 100;
    static final int MAX_SAMPLE_MILLIS = 10_000;
    private static final int GRANULARITY_MILLIS = 2;

    /** The least round trip is taken over this period and the one before, so that it follows a change of route. */
    private static final long PERIOD_MILLIS = 60_000;

    private static final int RECENT_SAMPLES = 4;
    private static final int SAMPLE_BITS = Long.SIZE / RECENT_SAMPLES;

    /** When a packet last came over the path, whether or not it gave a sample. */
    long heardAt = Time.LONG_AGO;

    private float smoothedMillis = INITIAL_MILLIS;
    private float deviationMillis = INITIAL_MILLIS / 2f;
    private int leastMillis = INITIAL_MILLIS;
    private int earlierLeastMillis = INITIAL_MILLIS;
    private long periodEndsAt = Time.LONG_AGO;
    private long measuredAt = Time.LONG_AGO;

    /** The last few samples, the latest in the low bits. A simulation has millions of these objects, so it is no array. */
    private long recent = INITIAL_MILLIS;

    void add(long millis, long now) {
        int sample = (int) Math.max(0, Math.min(millis, MAX_SAMPLE_MILLIS));
        if (!isMeasured()) {
            smoothedMillis = sample;
            deviationMillis = sample / 2f;
            leastMillis = sample;
            recent = sample;
        } else {
            deviationMillis += (Math.abs(smoothedMillis - sample) - deviationMillis) / 4;
            smoothedMillis += (sample - smoothedMillis) / 8;
            recent = recent << SAMPLE_BITS | sample;
        }
        if (now >= periodEndsAt) {
            periodEndsAt = now + PERIOD_MILLIS;
            earlierLeastMillis = leastMillis;
            leastMillis = sample;
        }
        leastMillis = Math.min(leastMillis, sample);
        measuredAt = now;
    }

    boolean isMeasured() {
        return measuredAt != Time.LONG_AGO;
    }

    long measuredAt() {
        return measuredAt;
    }

    int latestMillis() {
        return recentSample(0);
    }

    /** The longest of the recent samples. */
    int peakMillis() {
        int peak = 0;
        for (int i = 0; i < RECENT_SAMPLES; i++) {
            peak = Math.max(peak, recentSample(i));
        }
        return peak;
    }

    int smoothedMillis() {
        return Math.round(smoothedMillis);
    }

    /** What the path takes with empty queues. */
    int minMillis() {
        return Math.min(leastMillis, earlierLeastMillis);
    }

    /** By the least of the recent samples, so that one slow reply does not count as a queue. */
    int queueingMillis() {
        int least = MAX_SAMPLE_MILLIS;
        for (int i = 0; i < RECENT_SAMPLES; i++) {
            least = Math.min(least, recentSample(i));
        }
        return Math.max(0, least - minMillis());
    }

    /** How long after it was sent a packet counts as lost, once a later one has been acknowledged. */
    long lossDelayMillis() {
        long steady = 1 + Math.max(recentSample(0), smoothedMillis()) * 9L / 8;
        // Where delays vary, packets overtake each other by as much.
        return Math.max(steady, Math.round(smoothedMillis + Math.max(GRANULARITY_MILLIS, 2 * deviationMillis)));
    }

    /** How long an acknowledgement can take, if the peer does not hold it back. */
    int timeoutMillis() {
        return Math.round(smoothedMillis + Math.max(GRANULARITY_MILLIS, 4 * deviationMillis));
    }

    private int recentSample(int age) {
        return (int) (recent >>> (age * SAMPLE_BITS)) & ((1 << SAMPLE_BITS) - 1);
    }
}
