package dev.orrery.api;

import static java.nio.charset.StandardCharsets.UTF_8;

/**
 * The outcome of a call at one host that matched.
 *
 * @param data the reply, or for {@link Status#FAILED} the reason
 */
public record CallReply(String host, Status status, byte[] data) {
    /** The order is part of the wire format. */
    public enum Status {
        OK,
        FAILED,
        /** The host has no handler of that name. */
        NO_HANDLER,
        /** The host took the call, and had not replied when the time was up. */
        NO_REPLY
    }

    /** The data, read as UTF-8. */
    public String text() {
        return new String(data, UTF_8);
    }
}
