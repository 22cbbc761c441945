package dev.orrery.server.metrics;

import java.time.Instant;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;

/** What the API's listeners have seen. */
public final class HttpTraffic {
    private static final int STATUSES = 600;

    final AtomicLongArray responses = new AtomicLongArray(STATUSES);
    final AtomicInteger connections = new AtomicInteger();

    /** Zero without TLS. */
    volatile long certificateExpirySeconds;

    public void responded(int status) {
        responses.incrementAndGet(status);
    }

    public void connected(int change) {
        connections.addAndGet(change);
    }

    public void certificateExpires(Instant at) {
        certificateExpirySeconds = at.getEpochSecond();
    }
}
