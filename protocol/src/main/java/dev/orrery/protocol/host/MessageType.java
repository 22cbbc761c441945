package dev.orrery.protocol.host;

import dev.orrery.base.EnumCodes;

/** The first byte of every message. A Lamport stamp follows it. A host skips a message of a type that it does not know, and whatever follows the fields that it knows. */
public enum MessageType {
    CATALOG_DIGEST(0),
    CATALOG_NEWS(1),
    PING(2),
    MEET(3),
    ACK(4),
    PROBE(5),
    VOUCH(6),
    PUSH(7),
    DIGEST(8),
    ROWS(9),
    JOIN(10),
    ADMIT(11),
    ASK(12),
    TELL(13),
    LINK_REQUEST(14),
    BEACON(15),
    GOODBYE(16),
    UPDATE(17),
    PROGRAM(18),
    LEAVE(19),
    LEAVE_ACK(20),
    DIRECT(21),
    ASK_CHECK(22),
    ASK_CANCEL(23),
    LAG(24);

    public static final EnumCodes<MessageType> CODES = EnumCodes.of(values(), type -> type.code);

    private final int code;

    MessageType(int code) {
        this.code = code;
    }

    public boolean hasCode(int firstByte) {
        return code == firstByte;
    }
}
