package dev.orrery.protocol.transport;

import dev.orrery.base.ByteWriter;
import dev.orrery.base.Time;
import java.util.BitSet;

/** A message on its way out in numbered parts, sent again until each is acknowledged. */
final class OutgoingMessage {
    /** What is left of a packet after the kind, the id, the count and the index. */
    static final int PART_BYTES = Channels.MAX_PLAIN_BYTES - 1 - 9 - 3 - 3;

    static final int MAX_WINDOW = 512;
    private static final int MIN_WINDOW = 8;
    private static final int FIRST_WINDOW = 16;

    private static final long MIN_RETRY_MILLIS = 40;
    private static final long MAX_RETRY_MILLIS = 400;

    /** A round trip measured while the peer was paused is too long, and must not delay the first retry. */
    private static final long MAX_FIRST_RETRY_MILLIS = 1_000;

    final Address to;
    final int parts;

    private final long id;
    private final byte[] message;
    private final Runnable onReceived;
    private final Channels channels;
    private final BitSet acknowledged = new BitSet();
    private int next;
    private int window = FIRST_WINDOW;
    private int timeouts;
    private long progressAt;
    private long repairedAt = Time.LONG_AGO;
    private long retryAt;

    OutgoingMessage(long id, Address to, byte[] message, Runnable onReceived, Channels channels) {
        this.id = id;
        this.to = to;
        this.message = message;
        this.onReceived = onReceived;
        this.channels = channels;
        this.parts = Math.max(1, (message.length + PART_BYTES - 1) / PART_BYTES);
    }

    int bytes() {
        return message.length;
    }

    long retryAt() {
        return retryAt;
    }

    void start(long now) {
        progressAt = now;
        sendWindow(now);
    }

    /** Takes in that the parts before {@code contiguous}, and those marked after it, arrived. True once all have. */
    boolean acknowledge(int contiguous, BitSet beyond, long now) {
        int before = acknowledged.cardinality();
        acknowledged.set(0, Math.min(contiguous, next));
        beyond.stream().map(i -> contiguous + i).filter(i -> i < next).forEach(acknowledged::set);
        int gained = acknowledged.cardinality() - before;
        if (before + gained == parts) {
            onReceived.run();
            return true;
        }
        if (gained > 0) {
            progressAt = now;
            timeouts = 0;
            window = Math.min(MAX_WINDOW, window + gained);
            boolean holes = acknowledged.nextClearBit(0) < acknowledged.length();
            if (holes && now - repairedAt > channels.roundTripMillis(to)) {
                resend(acknowledged.length(), now);
            }
            sendWindow(now);
        }
        return false;
    }

    /** False once the peer has been silent for too long. */
    boolean retry(long now) {
        if (now - progressAt > Transport.GIVE_UP_MILLIS) {
            return false;
        }
        timeouts++;
        if (inFlight() > FIRST_WINDOW) {
            // The peer may only be slow. If parts were lost, its receipt for the last one shows which.
            sendPart(acknowledged.previousClearBit(next - 1), true);
        } else {
            resend(next, now);
        }
        sendWindow(now);

        return true;
    }

    private int inFlight() {
        return next - acknowledged.cardinality();
    }

    private void resend(int before, long now) {
        repairedAt = now;
        window = Math.max(MIN_WINDOW, window / 2);
        int index = acknowledged.nextClearBit(0);
        for (int sent = 0; index < before && sent < window; sent++) {
            int following = acknowledged.nextClearBit(index + 1);
            sendPart(index, following >= before || sent == window - 1);
            index = following;
        }
    }

    private void sendWindow(long now) {
        int end = Math.min(parts, Math.min(next + window - inFlight(), acknowledged.nextClearBit(0) + MAX_WINDOW));
        while (next < end) {
            sendPart(next, next == end - 1 || next % MIN_WINDOW == MIN_WINDOW - 1);
            next++;
        }
        long patience = MIN_RETRY_MILLIS + 3L * channels.roundTripMillis(to) / 2;
        if (timeouts == 0 && acknowledged.isEmpty()) {
            patience = Math.min(patience, MAX_FIRST_RETRY_MILLIS);
        }
        retryAt = now + Math.max(patience, Math.min(MAX_RETRY_MILLIS, patience * (1 + timeouts / 2)));
    }

    private void sendPart(int index, boolean askForReceipt) {
        int offset = index * PART_BYTES;
        ByteWriter out = new ByteWriter()
                .u8(askForReceipt ? Transport.PART_FOR_RECEIPT : Transport.PART)
                .varint(id)
                .varint(parts)
                .varint(index)
                .raw(message, offset, Math.min(PART_BYTES, message.length - offset));
        channels.send(to, out.toByteArray(), askForReceipt);
    }
}
