package dev.orrery.bench.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.agent.Agent;
import dev.orrery.base.MalformedException;
import dev.orrery.protocol.Node;
import dev.orrery.protocol.host.Environment;
import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.services.Disk;
import dev.orrery.protocol.services.StoredState;
import dev.orrery.protocol.transport.Address;
import dev.orrery.protocol.transport.ClusterKey;
import dev.orrery.protocol.transport.NoiseCrypto;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** The content of cluster.state, behind its checksum. What is read must start a node, whose packets go nowhere. */
record ClusterFileTarget(Path scratch) implements Target {
    @Override
    public List<byte[]> seeds() throws IOException {
        Path directory = Files.createTempDirectory(scratch, "cluster");
        String key = Agent.newKey();
        try (Agent first =
                        Agent.builder().name("/a/1").key(key).dataDir(directory).start();
                Agent second = Agent.builder()
                        .name("/b/1")
                        .key(key)
                        .join(first.address())
                        .start()) {
            second.awaitJoined(Duration.ofMinutes(1));
            first.install("removed", Script.STANDING.sql());
            first.uninstall("removed");
            first.install("q", Script.STANDING.sql());
            byte[] file = Files.readAllBytes(directory.resolve("cluster.state"));
            return List.of(
                    StoredState.EMPTY.encode(),
                    Arrays.copyOfRange(file, AttributeFileTarget.HEADER_BYTES, file.length));
        }
    }

    @Override
    public boolean accepts(byte[] input) {
        StoredState state;
        try {
            state = StoredState.decode(input);
        } catch (MalformedException refused) {
            return false;
        }
        SplittableRandom random = new SplittableRandom(1);
        NoiseCrypto crypto = new NoiseCrypto(List.of(ClusterKey.generate(random)), "fuzz", random);
        Node node = new Node(
                NodeConfig.builder("/a/1", Address.ipv4(1, 1)).build(), crypto, 1, state, new Nowhere(), new Nowhere());
        node.poll(0);
        node.install("new", Script.STANDING, true);
        node.queries().forEach(query -> node.get(query.name(), "/"));
        node.poll(5000);
        return true;
    }

    private static final class Nowhere implements Environment, Disk {
        @Override
        public void send(Address to, byte[] packet) {}

        @Override
        public List<byte[]> recovered() {
            return List.of();
        }

        @Override
        public void write(Batch batch, boolean replace, Consumer<String> done) {
            assertThat(StoredState.decode(batch.encode()).encode()).isEqualTo(batch.encode());
        }

        @Override
        public void log(Level level, String message) {}
    }
}
