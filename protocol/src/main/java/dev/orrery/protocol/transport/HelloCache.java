package dev.orrery.protocol.transport;

import dev.orrery.base.Time;
import dev.orrery.base.TokenBucket;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The authentic hellos whose senders have not gone on to use a session, by hash. Anyone who overhears a hello can send it
 * again, from any address, so a copy must cost no curve arithmetic and draw few replies.
 *
 * <p>A dial repeats its hello for some seconds, and so long a copy gets the same reply. After that only the hash is kept,
 * and a copy gets nothing.
 */
final class HelloCache {
    private static final long ANSWER_MILLIS = 10_000;
    private static final long MIN_REPEAT_MILLIS = 45;
    private static final int MAX_OPEN = 4096;
    private static final int MAX_EXPIRED = 32_768;

    private static final class OpenHello {
        final Address firstAsker;
        final long askedAt;
        byte @Nullable [] reply;
        long sentAt;

        OpenHello(Address firstAsker, long now) {
            this.firstAsker = firstAsker;
            this.askedAt = now;
            this.sentAt = now;
        }
    }

    private final Time time;
    private final Map<Long, OpenHello> open = new LinkedHashMap<>(2);
    private final Set<Long> expired = new LinkedHashSet<>(2);

    /** For copies from a second address, which a NAT or a load balancer may have given an honest dial. */
    private final TokenBucket repliesElsewhere = new TokenBucket(20, 10);

    HelloCache(Time time) {
        this.time = time;
    }

    boolean contains(long hash) {
        expire();
        return open.containsKey(hash) || expired.contains(hash);
    }

    /** Until it is {@linkplain #answered answered}, its copies get nothing. */
    void add(long hash, Address from) {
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

    /** Its session is in use. So honest handshakes take no memory here, and the first copy of one costs a second. */
    void confirmed(long hash) {
        open.remove(hash);
    }

    private void expire() {
        for (Iterator<Map.Entry<Long, OpenHello>> all = open.entrySet().iterator(); all.hasNext(); ) {
            Map.Entry<Long, OpenHello> oldest = all.next();
            if (time.since(oldest.getValue().askedAt) < ANSWER_MILLIS && open.size() < MAX_OPEN) {
                return;
            }
            expired.add(oldest.getKey());
            all.remove();
            if (expired.size() > MAX_EXPIRED) {
                expired.remove(expired.iterator().next());
            }
        }
    }
}
