package dev.orrery.bench.fuzz;

import dev.orrery.agent.Agent;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Staleness;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32C;

/** The whole of attributes.state, with its checksum mended. An agent with no peers starts on it, or says why not. */
record AttributeFileTarget(Path scratch) implements Target {
    /** The magic number, the version and the checksum. */
    static final int HEADER_BYTES = 9;

    private static final String KEY = Agent.newKey();

    @Override
    public List<byte[]> seeds() throws IOException {
        Files.deleteIfExists(file());
        try (Agent agent = start()) {
            agent.store(Map.of("role", "db", "load", 0.5));
            byte[] plain = Files.readAllBytes(file());
            agent.store(
                    Map.of("up", true, "disks", List.of(Map.of("gb", 500), List.of("é"))),
                    Staleness.NONE.withTtl(Duration.ofHours(1)));
            return List.of(plain, Files.readAllBytes(file()));
        }
    }

    @Override
    public boolean accepts(byte[] input) throws IOException {
        byte[] content = input.clone();
        if (content.length >= HEADER_BYTES) {
            CRC32C checksum = new CRC32C();
            checksum.update(content, HEADER_BYTES, content.length - HEADER_BYTES);
            ByteBuffer.wrap(content).putInt(HEADER_BYTES - Integer.BYTES, (int) checksum.getValue());
        }
        Files.createDirectories(file().getParent());
        Files.write(file(), content);
        try (Agent agent = start()) {
            return agent.query("SELECT * FROM hosts").hosts() == 1;
        } catch (OrreryException refused) {
            return false;
        }
    }

    private Agent start() {
        return Agent.builder()
                .key(KEY)
                .dataDir(file().getParent())
                .set("role", "web")
                .start();
    }

    private Path file() {
        return scratch.resolve("agent").resolve("attributes.state");
    }
}
