package dev.orrery.protocol.transport;

import dev.orrery.base.ByteReader;
import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * How long an answer from a peer can take now, in milliseconds, for those who must decide that it is not coming.
 *
 * <p>A peer's own round trips cannot always tell. When a burst fills a deep queue, the peer's next answer waits at the
 * back, and no measurement comes until it does. But the packets ahead of it come out later and later, at this host or at
 * others nearby. So a host that measures a queue says so in its datagrams, and a queue on one path is assumed on every
 * path that leaves the LAN. On the LAN, a late answer is taken to be that peer's own stall, and counts for no other.
 */
public final class RoundTrips {
    /** Longer round trips count as this, so that a dead peer is always found. */
    public static final int MAX_MILLIS = 8_000;

    /** Older measurements say nothing of a path's queue, only of its length. */
    private static final long RECENT_MILLIS = 10_000;

    /** The slowest peer is forgotten once it has not been measured for this long. */
    private static final long SLOWEST_MILLIS = 60_000;

    /** A shorter delay is not worth telling peers of. */
    private static final int MIN_QUEUE_MILLIS = 200;

    /** A path whose least round trip is shorter than this is taken to stay on the LAN. */
    static final int LAN_MILLIS = 10;

    /** A queue counts for this long after it could have drained. */
    private static final long QUEUE_MEMORY_MILLIS = 1_000;

    /** The hosts of a mesh that share an uplink need not be neighbours, so a report is passed on this far within a LAN. */
    private static final int MAX_HOPS = 4;

    private record Queue(int delayMillis, long seenAt, int hops) {
        static final Queue NONE = new Queue(0, Time.LONG_AGO, 0);

        int delayAt(long now) {
            return now - seenAt < delayMillis + QUEUE_MEMORY_MILLIS ? delayMillis : 0;
        }

        Queue orLonger(Queue later) {
            return later.delayMillis >= delayAt(later.seenAt) ? later : this;
        }
    }

    private final Time time;
    private final Channels channels;
    private @Nullable RoundTrip slowest;
    private Queue measured = Queue.NONE;
    private Queue reported = Queue.NONE;
    /** The last report that came from the host that measured it. */
    private Queue firstHand = Queue.NONE;

    private @Nullable Address reporter;

    RoundTrips(Time time, Channels channels) {
        this.time = time;
        this.channels = channels;
    }

    /** A peer that has never been measured may be as far away as any. */
    public long toPeer(Address peer) {
        RoundTrip path = channels.peek(peer).roundTrip;
        return path.isMeasured() ? over(path) : toSlowest();
    }

    /** For hosts that are likely to be near each other, so that those that have been measured stand for the rest. */
    public long toSlowestOf(Collection<Address> peers) {
        long longest = -1;
        for (Address peer : peers) {
            RoundTrip path = channels.peek(peer).roundTrip;
            longest = path.isMeasured() ? Math.max(longest, over(path)) : longest;
        }
        return longest < 0 ? toSlowest() : longest;
    }

    /** Of all recent peers. */
    public long toSlowest() {
        return withMargin(farthestMillis() + queueMillis());
    }

    /** The same with empty queues, for one who will go on using it after they have drained. */
    public long toFarthest() {
        return withMargin(farthestMillis());
    }

    private int farthestMillis() {
        return slowest == null ? 0 : slowest.minMillis();
    }

    /**
     * For how long a peer beyond the LAN has gone on sending since it was asked something. Its answer may be further back in the
     * same queue. Or it cannot hear this host, so this too has a limit.
     */
    public long stillSendingMillis(Address peer, long askedAt) {
        RoundTrip path = channels.peek(peer).roundTrip;
        boolean sends = path.minMillis() >= LAN_MILLIS && path.heardAt > askedAt;
        return sends ? Math.min(MAX_MILLIS, path.heardAt - askedAt) : 0;
    }

    /** The peer that has told this host of a queue that it measured itself, for as long as that counts. */
    public @Nullable Address queueReporter() {
        return firstHand.delayAt(time.now()) > 0 ? reporter : null;
    }

    /** Takes note of a packet that has come over a path, and of the measurement that it gave, if any. */
    void observe(RoundTrip path) {
        path.heardAt = time.now();
        if (path.measuredAt() != time.now()) {
            return;
        }
        if (slowest == null
                || path.minMillis() > slowest.minMillis()
                || time.since(slowest.measuredAt()) > SLOWEST_MILLIS) {
            slowest = path;
        }
        int delayMillis = path.latestMillis() - path.minMillis();
        if (delayMillis >= MIN_QUEUE_MILLIS && path.minMillis() >= LAN_MILLIS) {
            measured = measured.orLonger(new Queue(delayMillis, time.now(), 0));
        }
    }

    /** Adds a QUEUE frame if this host has just measured a queue, or if it was just told of one and the peer is on the same LAN. */
    void writeQueue(Address to, ByteWriter frames) {
        boolean own = time.since(measured.seenAt) < QUEUE_MEMORY_MILLIS;
        if (own
                || (time.since(reported.seenAt) < QUEUE_MEMORY_MILLIS
                        && reported.hops < MAX_HOPS
                        && channels.peek(to).roundTrip.minMillis() < LAN_MILLIS)) {
            Queue queue = own ? measured : reported;
            frames.u8(Frames.QUEUE)
                    .bytes(new ByteWriter()
                            .varint(queue.delayMillis)
                            .varint(queue.hops)
                            .toByteArray());
        }
    }

    void readQueue(Address from, ByteReader in) {
        Queue queue = new Queue(in.upTo(RoundTrip.MAX_SAMPLE_MILLIS), time.now(), 1 + in.upTo(Short.MAX_VALUE));
        reported = reported.orLonger(queue);
        if (reported.equals(queue) && queue.hops == 1) {
            firstHand = queue;
            reporter = from;
        }
    }

    /** The longest of the last few measurements follows a rise at once, and forgets a peer's pause in a few heartbeats. */
    private long over(RoundTrip path) {
        int least = path.minMillis();
        int queueMillis = least < LAN_MILLIS ? 0 : queueMillis();
        int recent = time.since(path.measuredAt()) < RECENT_MILLIS ? path.peakMillis() : least;
        return withMargin(Math.max(recent, least + queueMillis));
    }

    private int queueMillis() {
        return Math.max(measured.delayAt(time.now()), reported.delayAt(time.now()));
    }

    private static long withMargin(long millis) {
        return Math.min(MAX_MILLIS, millis * 5 / 4);
    }
}
