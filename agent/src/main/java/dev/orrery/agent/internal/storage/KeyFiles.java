package dev.orrery.agent.internal.storage;

import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.orrery.api.OrreryException;
import dev.orrery.protocol.transport.ClusterKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.List;
import java.util.Optional;

/** Finds the cluster's keys. No message here repeats a key, or text that may be one. */
public final class KeyFiles {
    private KeyFiles() {}

    /** One key a line. */
    public static List<ClusterKey> parse(String text, String source) {
        try {
            List<ClusterKey> ring = text.lines()
                    .map(String::strip)
                    .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                    .map(ClusterKey::parse)
                    .toList();
            if (!ring.isEmpty()) {
                return ring;
            }
        } catch (IllegalArgumentException e) {
            throw new OrreryException(
                    BAD_INPUT, source + " holds something that is not a cluster key: make one with `orrery keygen`");
        }
        throw new OrreryException(BAD_INPUT, source + " is empty: make a cluster key with `orrery keygen`");
    }

    public static List<ClusterKey> read(Path file) {
        return parse(TextFile.read(file, "the key file", 1), "the key file " + file);
    }

    /** For an agent that was given no key: the one in its data directory, or a new one if it founds a cluster. */
    public static List<ClusterKey> storedOrNew(Optional<Path> file, boolean joining) {
        if (file.filter(Files::exists).isPresent()) {
            return read(file.get());
        }
        if (joining) {
            throw new OrreryException(
                    BAD_INPUT,
                    "joining a cluster needs its key: give --key-file (the first agent keeps it as cluster.key in its"
                            + " data directory)");
        }
        String key = ClusterKey.generate(new SecureRandom()).encode();
        if (file.isPresent()) {
            try {
                DataDirectory.write(file.get(), (key + "\n").getBytes(UTF_8));
            } catch (IOException e) {
                throw FileErrors.unwritable(file.get(), e);
            }
        }
        return List.of(ClusterKey.parse(key));
    }
}
