package dev.orrery.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;

/**
 * A call, as its handler sees it.
 *
 * @param timeout how long the caller waits
 */
public record Call(String name, String caller, byte[] data, Duration timeout) {
    /** The data, read as UTF-8. */
    public String text() {
        return new String(data, UTF_8);
    }
}
