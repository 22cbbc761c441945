package dev.orrery.protocol.transport;

import dev.orrery.base.ExpiringMap;
import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import org.jspecify.annotations.Nullable;

/**
 * The hashes of authentic hellos whose sessions have not been used. Anyone who overhears a hello can replay it from any
 * address, so a copy must cost no curve arithmetic and draw few replies.
 *
 * <p>An honest host repeats its hello for some seconds, and during that time a copy gets the same reply as the first.
 * After that a copy gets nothing.
 */
final class HelloCache {
    private static final long ANSWER_MILLIS = 10_000;
    private static final long MIN_REPEAT_MILLIS = 45;
    private static final int MAX_OPEN = 4096;
    private static final int MAX_SEEN = MAX_OPEN + 32_768;

    private static final class OpenHello {
        final Address firstAsker;

        byte @Nullable [] reply;
        long sentAt;

        OpenHello(Address firstAsker, long now) {
            this.firstAsker = firstAsker;

            this.sentAt = now;
        }
    }

    private final Time time;
    private final ExpiringMap<Long, OpenHello> open;
    private final ExpiringMap<Long, Boolean> seen;

    /** For copies from a second address, which a NAT or a load balancer may have given an honest dial. */
    private final TokenBucket repliesElsewhere = new TokenBucket(20, 10);

    HelloCache(Time time) {
        this.time = time;
        this.open = new ExpiringMap<>(time, ANSWER_MILLIS, MAX_OPEN);
        this.seen = new ExpiringMap<>(time, Time.NEVER, MAX_SEEN);
    }

    boolean contains(long hash) {
        return seen.get(hash) != null;
    }

    /** Until it is {@linkplain #answered answered}, its copies get nothing. */
    void add(long hash, Address from) {
        seen.put(hash, true);
        open.put(hash, new OpenHello(from, time.now()));
    }

    void answered(long hash, byte[] reply) {
        OpenHello hello = open.get(hash);
        if (hello != null) {
            hello.reply = reply;
        }
    }

    /** What to send in reply to a copy, if anything. */
    byte @Nullable [] repeat(long hash, Address from) {
        OpenHello hello = open.get(hash);
        if (hello == null || hello.reply == null) {
            return null;
        }
        if (!from.equals(hello.firstAsker)) {
            return repliesElsewhere.take(time.now()) ? hello.reply : null;
        }
        if (time.since(hello.sentAt) < MIN_REPEAT_MILLIS) {
            return null;
        }
        hello.sentAt = time.now();
        return hello.reply;
    }

    /**
     * Forgets a hello whose session is in use, so that honest ones take no memory. A replay then costs one handshake.
     */
    void confirmed(long hash) {
        if (open.get(hash) != null) {
            open.remove(hash);
            seen.remove(hash);
        }
    }
}
