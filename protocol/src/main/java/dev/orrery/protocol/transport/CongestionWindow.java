package dev.orrery.protocol.transport;

import dev.orrery.base.Time;

/**
 * How much may be on its way to one peer, and how fast it may leave.
 *
 * <p>Loss halves the window, and packets are paced, as in RFC 9002, section 7. That alone would fill a deep queue, and delay every
 * heartbeat behind it. So the window also grows more slowly as the queueing delay nears a target, as in RFC 6817 (LEDBAT), and
 * shrinks in proportion past it, as in LEDBAT++.
 *
 * <p>A delay that stays although the window is at its least comes from a longer route, or from others' traffic. It is then
 * left out, since yielding to it would gain nothing.
 *
 * <p>On a narrow link one more packet is a large step, and can leave no room for heartbeats in a shallow queue. So a small
 * window that has filled a queue grows slowly. On a short path, which one packet fills, it also has a lower target.
 */
final class CongestionWindow {
    private static final int PACKET_BYTES = Packets.MAX_PACKET_BYTES;
    private static final int MAX_INITIAL_BYTES = 10 * PACKET_BYTES;
    private static final int INITIAL_BYTES_PER_MILLI = 100;
    private static final int MIN_AFTER_LOSS_BYTES = 2 * PACKET_BYTES;
    private static final int MAX_BYTES = 16 << 20;
    private static final double TARGET_DELAY_MILLIS = 100;

    /** The window doubles for one more round trip before the delay shows, so slow start must stop well short of the target. */
    private static final double SLOW_START_DELAY_MILLIS = TARGET_DELAY_MILLIS / 5;

    /** Timers count whole milliseconds, so a fast sender must be able to send this much of its rate at once. */
    private static final double BURST_MILLIS = 2;

    private static final int SMALL_WINDOW_BYTES = 4 * PACKET_BYTES;
    private static final double NARROW_GAIN = 1.0 / 16;
    private static final long MAX_YIELD_MILLIS = 2_000;

    /** Without a limit, many senders would each ignore the queue of the others, and together fill it. */
    private static final int MAX_IGNORED_MILLIS = 300;

    private final int initialBytes;
    private double bytes;
    private double slowStartBelowBytes = MAX_BYTES;
    private double bytesBeforeLoss;
    private double slowStartBeforeLossBytes = MAX_BYTES;
    private long recoveryBeganAt = Time.LONG_AGO;
    private long yieldingSince = Time.NEVER;
    private int ignoredDelayMillis;
    /** Whether the window has filled a queue, and has been small ever since. */
    private boolean narrow;

    private double pacedUntil = (double) Time.LONG_AGO;

    /** On a short path more round trips cost little, and the first bursts of many senders could fill a narrow link for seconds. */
    CongestionWindow(RoundTrip roundTrip) {
        this.initialBytes = Math.max(
                MIN_AFTER_LOSS_BYTES, Math.min(MAX_INITIAL_BYTES, roundTrip.minMillis() * INITIAL_BYTES_PER_MILLI));
        this.bytes = initialBytes;
    }

    /** Whether it has learned nothing, so that a new one would do as well. */
    boolean isInitial() {
        return bytes == initialBytes && slowStartBelowBytes == MAX_BYTES;
    }

    boolean hasRoom(long bytesInFlight) {
        return bytesInFlight + PACKET_BYTES / 2 < bytes;
    }

    /**
     * For the next packet. A delayed acknowledgement must not be what a small window waits for.
     *
     * @param bytesInFlight with that packet
     */
    AckDelay longestAckDelay(long bytesInFlight) {
        if (hasRoom(bytesInFlight + PACKET_BYTES)) {
            return AckDelay.LONG;
        }
        return bytes < SMALL_WINDOW_BYTES && !hasRoom(bytesInFlight) ? AckDelay.NONE : AckDelay.SHORT;
    }

    /** The earliest time for the next packet. */
    long pacedUntil() {
        return (long) pacedUntil;
    }

    void sent(int packetBytes, RoundTrip roundTrip, long now) {
        double gain = bytes < slowStartBelowBytes ? 2 : 1.25;
        double bytesPerMilli = gain * bytes / Math.max(1, roundTrip.smoothedMillis());
        double burstMillis = Math.max(BURST_MILLIS, initialBytes / bytesPerMilli);
        pacedUntil = Math.max(pacedUntil, now - burstMillis) + packetBytes / bytesPerMilli;
    }

    /** @param inFlightBytes how much was on its way, since a window that is not used must not grow */
    void acknowledged(int packetBytes, long sentAt, long inFlightBytes, RoundTrip roundTrip) {
        if (sentAt <= recoveryBeganAt) {
            return;
        }
        boolean small = bytes < SMALL_WINDOW_BYTES;
        boolean onePacketFills = small && roundTrip.minMillis() < RoundTrips.LAN_MILLIS;
        double target = onePacketFills ? SLOW_START_DELAY_MILLIS : TARGET_DELAY_MILLIS;
        double delay = ownDelayMillis(roundTrip.queueingMillis(), target, sentAt);
        double belowTarget = 1 - delay / target;
        narrow = small && (narrow || (onePacketFills && belowTarget < 0));
        if (belowTarget < 0) {
            bytes = Math.max(PACKET_BYTES, bytes + packetBytes * Math.max(-0.5, belowTarget));
        } else if (2 * inFlightBytes >= bytes) {
            boolean slowStart = bytes < slowStartBelowBytes && delay < SLOW_START_DELAY_MILLIS && !narrow;
            double gain = belowTarget * (narrow ? NARROW_GAIN : 1);
            bytes = Math.min(MAX_BYTES, bytes + packetBytes * (slowStart ? 1 : gain * PACKET_BYTES / bytes));
        }
    }

    private int ownDelayMillis(int queueingMillis, double targetMillis, long sentAt) {
        boolean yields = bytes < MIN_AFTER_LOSS_BYTES && queueingMillis - ignoredDelayMillis > targetMillis;
        yieldingSince = yields ? Math.min(yieldingSince, sentAt) : Time.NEVER;
        if (queueingMillis < ignoredDelayMillis || sentAt - MAX_YIELD_MILLIS >= yieldingSince) {
            ignoredDelayMillis = Math.min(queueingMillis, MAX_IGNORED_MILLIS);
            yieldingSince = Time.NEVER;
        }
        return queueingMillis - ignoredDelayMillis;
    }

    /** The loss that last shrank the window was only a packet that others had overtaken. */
    void undoLoss() {
        bytes = Math.max(bytes, bytesBeforeLoss);
        slowStartBelowBytes = slowStartBeforeLossBytes;
        narrow = false;
    }

    /** The losses of one round trip count once. Returns whether this one did. */
    boolean lost(long sentAt, RoundTrip roundTrip, long now) {
        boolean counts = sentAt > recoveryBeganAt;
        if (counts) {
            bytesBeforeLoss = bytes;
            slowStartBeforeLossBytes = slowStartBelowBytes;
            recoveryBeganAt = now;
            narrow |= roundTrip.smoothedMillis() - roundTrip.minMillis()
                    >= Math.max(SLOW_START_DELAY_MILLIS, roundTrip.minMillis() / 3.0);
            slowStartBelowBytes = Math.max(MIN_AFTER_LOSS_BYTES, bytes / 2);
            bytes = Math.min(bytes, slowStartBelowBytes);
        }
        return counts;
    }

    /** The peer was silent for several timeouts, and what became of the packets is not known. This is RFC 5681's restart window. */
    void restart() {
        bytes = Math.min(bytes, initialBytes);
    }

    /** Everything was lost for several timeouts, so the path may be another one now. */
    void collapse() {
        bytes = Math.min(bytes, MIN_AFTER_LOSS_BYTES);
    }
}
