package dev.orrery.agent.internal.storage;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.OrreryException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the files that people write: keys, configuration and inventories. */
public final class TextFile {
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    private TextFile() {}

    /** The file's UTF-8 text. {@code what} names it in errors, as in "the key file". */
    public static String read(Path file, String what, int maxMebibytes) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(maxMebibytes << 20);
            if (in.read() >= 0) {
                throw new IOException("it is larger than the limit of " + maxMebibytes + " MiB");
            }
            String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
        } catch (IOException e) {
            throw new OrreryException(BAD_INPUT, "cannot read " + what + " " + file + ": " + FileErrors.reason(e));
        }
    }
}
