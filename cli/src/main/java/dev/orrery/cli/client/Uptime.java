package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;

import dev.orrery.agent.internal.storage.FileErrors;
import dev.orrery.api.OrreryException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Milliseconds since the machine started. Unlike the JVM's clock, it counts time asleep, and a shell can read it. */
final class Uptime {
    private static final Path FILE = Path.of("/proc/uptime");

    private Uptime() {}

    static long millis() {
        try {
            String text = Files.readString(FILE);
            return Long.parseLong(text.substring(0, text.indexOf(' ')).replace(".", "")) * 10;
        } catch (IOException e) {
            throw new OrreryException(
                    UNAVAILABLE,
                    "cannot read " + FILE + " (" + FileErrors.reason(e)
                            + "): `orrery lock` needs Linux; elsewhere, take" + " locks over HTTP or in Java");
        }
    }
}
