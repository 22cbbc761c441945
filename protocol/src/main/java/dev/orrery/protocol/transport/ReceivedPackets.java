package dev.orrery.protocol.transport;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;

/** Which of a session's packets have come. That serves both to reject replays and to acknowledge. */
final class ReceivedPackets {
    /** An acknowledgement covers 64 packets, so at this rate three in a row can be lost. */
    private static final int MAX_UNACKNOWLEDGED = 16;

    private long newest = -1;
    private long newestAt;

    /** Bit i is set if the packet {@code newest - i} has come. Those before the first count as having come. */
    private long seen = -1;

    /** The same for packets that came, but must not be acknowledged because their contents were refused. */
    private long refused;

    private boolean inOrder;
    private int unacknowledged;
    private long acknowledgeAt = Time.NEVER;

    /** Whether the newest packet is a request that has not been echoed. */
    private boolean echoWanted;

    /** False for a replay, or a packet too old to tell. */
    boolean isNew(long number) {
        long behind = newest - number;
        return number >= 0 && (behind < 0 || (behind < Long.SIZE && (seen >>> behind & 1) == 0));
    }

    /** A later answer would overstate the round trip. */
    boolean owesEcho(long now) {
        return echoWanted && now == newestAt;
    }

    boolean isEmpty() {
        return newest < 0;
    }

    boolean isNewest(long number) {
        return number == newest;
    }

    void add(long number, long now) {
        long ahead = number - newest;
        inOrder = ahead == 1;
        if (ahead > 0) {
            seen = ahead >= Long.SIZE ? 1 : seen << ahead | 1;
            refused = ahead >= Long.SIZE ? 0 : refused << ahead;
            newest = number;
            newestAt = now;
            echoWanted = false;
        } else {
            seen |= 1L << -ahead;
        }
    }

    void refuse(long number) {
        refused |= 1L << (newest - number);
    }

    void wantEcho(long number) {
        echoWanted = number == newest;
    }

    /** For the packet that was added last. One that shows a loss is acknowledged at once. */
    void wantAcknowledgement(AckDelay delay, long now) {
        boolean second = delay == AckDelay.SHORT && acknowledgeAt <= now + delay.millis;
        unacknowledged++;
        acknowledgeAt = Math.min(acknowledgeAt, inOrder && !second ? now + delay.millis : now);
    }

    long acknowledgeAt() {
        return acknowledgeAt;
    }

    /** Whether an acknowledgement cannot even wait for the end of the turn. */
    boolean isOverdue() {
        return unacknowledged >= MAX_UNACKNOWLEDGED;
    }

    /** Puts before a packet's frames the echo and the acknowledgement that are owed, if they fit. */
    byte[] addOwedFrames(byte[] frames, long now) {
        boolean echo = owesEcho(now);
        if (!echo && unacknowledged == 0) {
            return frames;
        }
        ByteWriter out = new ByteWriter(frames.length + 32);
        if (echo) {
            out.u8(Frames.ECHO | (int) (newest & Frames.ECHO_MASK));
        }
        if (unacknowledged > 0) {
            ByteWriter ack =
                    new ByteWriter().varint(newest).varint(now - newestAt).varint(~seen | refused);
            out.u8(Frames.ACK).bytes(ack.toByteArray());
        }
        if (out.size() + frames.length > Packets.MAX_PLAIN_BYTES) {
            return frames;
        }
        echoWanted = false;
        unacknowledged = 0;
        acknowledgeAt = Time.NEVER;
        return out.raw(frames).toByteArray();
    }
}
