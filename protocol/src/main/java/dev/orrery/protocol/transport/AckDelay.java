package dev.orrery.protocol.transport;

/** How long a peer may hold back the acknowledgement of a packet that came in order, in the hope of adding it to a packet of its own. */
public enum AckDelay {
    /** For a sender that waits for it. */
    NONE(0),
    /** The default. A second such packet is acknowledged at once, as in RFC 9000. */
    SHORT(25),
    /** For a steady stream of small messages, in which the next shows the loss of the last sooner than a timeout would. */
    LONG(500);

    final int millis;

    AckDelay(int millis) {
        this.millis = millis;
    }

    AckDelay min(AckDelay other) {
        return millis <= other.millis ? this : other;
    }
}
