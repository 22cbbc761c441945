package dev.orrery.api;

import static java.nio.charset.StandardCharsets.UTF_8;

/** What was published, and by which host. */
public record Message(String topic, String publisher, byte[] data) {
    /** The data, read as UTF-8. */
    public String text() {
        return new String(data, UTF_8);
    }
}
