package dev.orrery.protocol.host;

import dev.orrery.base.ByteReader;
import java.util.List;

/** The first byte of every message. A Lamport stamp follows it. The order is part of the wire format. */
public enum MessageType {
    CATALOG_DIGEST,
    CATALOG_NEWS,
    PING,
    MEET,
    ACK,
    PROBE,
    VOUCH,
    PUSH,
    DIGEST,
    ROWS,
    JOIN,
    ADMIT,
    ASK,
    TELL,
    LINK_REQUEST,
    BEACON,
    GOODBYE,
    UPDATE,
    PROGRAM,
    LEAVE,
    LEAVE_ACK,
    DIRECT,
    ASK_CHECK,
    ASK_CANCEL,
    LAG;

    private static final List<MessageType> ALL = List.of(values());

    public static MessageType read(ByteReader in) {
        return in.oneOf(ALL);
    }
}
