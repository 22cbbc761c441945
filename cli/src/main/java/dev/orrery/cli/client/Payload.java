package dev.orrery.cli.client;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.agent.internal.storage.FileErrors;
import dev.orrery.api.OrreryException;
import dev.orrery.base.Inputs;
import dev.orrery.cli.output.Terminal;
import java.io.IOException;
import java.util.Base64;

/** The data of a message or a call. */
final class Payload {
    static final String HELP = "Up to 64 KiB, or - to read it from standard input.";

    private Payload() {}

    static String base64(String argument, Terminal terminal) {
        try {
            byte[] data = argument.equals("-")
                    ? terminal.in().readNBytes(Inputs.MAX_DATA_BYTES + 1)
                    : argument.getBytes(UTF_8);
            return Base64.getEncoder().encodeToString(Inputs.data(data));
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    static OrreryException unreadable(IOException cause) {
        return new OrreryException(BAD_INPUT, "cannot read standard input: " + FileErrors.reason(cause));
    }
}
