package dev.orrery.protocol.transport;

import dev.orrery.base.ByteWriter;

/**
 * What an encrypted packet holds: frames, each beginning with a byte for its type. A host skips types that it does not know, and
 * fields that follow those it knows, so later versions can add both.
 *
 * <pre>
 * These run to the end of the packet:
 *   DATAGRAM       a message, sent once
 *   REQUEST        the same, and the peer's answer is to carry an ECHO
 *   NUMBERED       an id and a message, for a datagram that goes in two sessions
 * These have a length, and the first four must be acknowledged:
 *   WHOLE          a message that may be delivered twice
 *   PART           a message's id and size, the number of this part, and its bytes
 *   ACK_NOW        nothing; it asks for {@link AckDelay#NONE}
 *   ACK_LATER      nothing; it allows {@link AckDelay#LONG}
 *   ACK            the newest packet's number, the time since it came, and a bit for each of the 63 before that did not
 *   CANCEL         the id of a message that its sender has given up
 *   REFUSE         the id of a message that its receiver has no room for
 *   EXPIRED        the id of a message that its receiver has stopped waiting for
 *   QUEUE          a queueing delay that was just measured, and through how many hosts the news has come
 * This is one byte:
 *   ECHO           the low bits of the number of the packet whose REQUEST is being answered
 * </pre>
 */
final class Frames {
    static final int DATAGRAM = 0;
    static final int REQUEST = 1;
    static final int NUMBERED = 2;

    /** No host will ever give this type a meaning, so it can fill a packet. */
    static final int PADDING = 0x0F;

    static final int FIRST_WITH_LENGTH = 0x10;
    static final int WHOLE = 0x10;
    static final int PART = 0x11;
    static final int ACK_NOW = 0x12;
    static final int ACK_LATER = 0x13;
    static final int ACK = 0x14;
    static final int CANCEL = 0x15;
    static final int REFUSE = 0x16;
    static final int QUEUE = 0x17;

    static final int EXPIRED = 0x18;
    static final int ECHO = 0x80;
    static final int ECHO_MASK = 0x7F;

    /** The most that a part takes besides its bytes: the type, the length, the id, the size and its number. */
    static final int PART_HEADER_BYTES = 1 + 2 + 6 + 4 + 3;

    /** What a packet has for parts, leaving room for an {@link #ACK_NOW}. */
    static final int ROOM_BYTES = Packets.MAX_PLAIN_BYTES - 2;

    static final int PART_BYTES = ROOM_BYTES - PART_HEADER_BYTES;

    private Frames() {}

    static int countParts(int messageBytes) {
        return Math.max(1, (messageBytes + PART_BYTES - 1) / PART_BYTES);
    }

    /** A frame that holds only a message's id. */
    static byte[] about(int type, long id) {
        return new ByteWriter()
                .u8(type)
                .bytes(new ByteWriter().varint(id).toByteArray())
                .toByteArray();
    }
}
