package dev.orrery.agent;

import static dev.orrery.agent.Cluster.assertRefused;
import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.api.Staleness;
import dev.orrery.api.StandingQuery;
import dev.orrery.api.Value;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class StorageTest {
    @TempDir
    Path directory;

    @Test
    void theKeyTheQueriesAndStoredAttributesOutliveARestart() throws IOException {
        try (Agent agent = builder().start()) {
            agent.install("n", "SELECT count(*) FROM hosts");
            agent.store(Map.of("version", Value.parse("1.10")));
            agent.set("fleeting", 1);
            assertRefused(() -> builder().start(), CONFLICT, "locked");
        }
        String key = Files.readString(directory.resolve("cluster.key"));
        try (Agent agent = builder().start();
                Agent peer = Agent.builder().key(key).join(agent.address()).start()) {
            assertThat(agent.attributes()).containsOnlyKeys("version");
            assertThat(agent.attributes().get("version").display()).isEqualTo("1.10");
            await().untilAsserted(() ->
                    assertThat(peer.queries()).extracting(StandingQuery::name).containsExactly("n"));
        }
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                        .isEqualTo("rw-------");
            }
        }
    }

    @Test
    void aStoredEditOverridesAStartUpValueUntilThatValueIsChanged() {
        try (Agent agent = builder().set("role", "web").set("rack", 1).start()) {
            agent.store(Map.of("role", "db", "rack", Value.NULL));
        }
        assertThat(attributesOf(builder().set("role", "web").set("rack", 1))).isEqualTo(Map.of("role", Value.of("db")));
        assertThat(attributesOf(builder().set("role", "cache").set("rack", 1)))
                .isEqualTo(Map.of("role", Value.of("cache")));
        assertThat(attributesOf(builder().set("role", "web").set("rack", 1)))
                .isEqualTo(Map.of("role", Value.of("web")));
    }

    @Test
    void aFullDiskStopsNeitherAStartNorAReloadThatOverridesAStoredEdit() throws IOException {
        try (Agent agent = builder().start()) {
            agent.store(Map.of("role", "db", "rack", 1));
            agent.store(Map.of("busy", true), Staleness.NONE.withTtl(Duration.ofHours(1)));
        }
        Path obstacle = Files.createDirectories(directory.resolve("attributes.state.tmp/in-the-way"));

        try (Agent agent = builder().set("role", "web").start()) {
            AgentInternals.of(agent).reconfigure(Map.of("role", "web", "rack", 2), List.of());
            assertThat(agent.attributes())
                    .containsEntry("role", Value.of("web"))
                    .containsEntry("rack", Value.of(2));
            Files.delete(obstacle);
        }
        assertThat(attributesOf(builder())).doesNotContainKeys("role", "rack");
    }

    @Test
    void aStartThatIsRefusedDropsNoStoredEdit() {
        try (Agent agent = builder().start()) {
            agent.store(Map.of("role", "db"));
        }

        assertRefused(() -> builder().set("role", "web").advertise("0.0.0.0").start(), BAD_INPUT, "advertise");

        assertThat(attributesOf(builder())).containsEntry("role", Value.of("db"));
    }

    @Test
    void aWriteThatCannotBeStoredFailsAndChangesNothingAndLaterWritesResume() throws IOException {
        try (Agent agent = builder().start()) {
            agent.store(Map.of("v", 1));
            Path obstacle = Files.createDirectories(directory.resolve("attributes.state.tmp/in-the-way"));

            assertRefused(() -> agent.store(Map.of("v", 2)), UNAVAILABLE, "cannot write");
            assertThat(agent.attributes()).containsEntry("v", Value.of(1L));
            Files.delete(obstacle);
            assertRefused(() -> agent.store(Map.of("v", "x".repeat(32 << 20))), BAD_INPUT, "limit");
            agent.store(Map.of("w", 3));
        }
        assertThat(attributesOf(builder())).isEqualTo(Map.of("v", Value.of(1L), "w", Value.of(3L)));
    }

    @Test
    void aWriteFromAnInterruptedThreadSaysSoAndChangesNothing() {
        try (Agent agent = builder().start()) {
            Thread.currentThread().interrupt();
            assertRefused(() -> agent.store(Map.of("v", 1)), UNAVAILABLE, "was interrupted");
            assertThat(Thread.interrupted()).isTrue();
        }
        assertThat(attributesOf(builder())).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"cluster.state", "attributes.state", "owner.state"})
    void aDamagedOrNewerFileStopsTheAgentAndIsLeftAsItIs(String name) throws IOException {
        try (Agent agent = builder().start()) {
            agent.install("n", "SELECT count(*) FROM hosts");
            agent.store(Map.of("v", 1));
        }
        Path file = directory.resolve(name);
        byte[] sound = Files.readAllBytes(file);
        for (int i = 0; i < sound.length; i++) {
            byte[] flipped = sound.clone();
            flipped[i] ^= 0x40;
            assertStartIsRefused(file, flipped, i == 4 ? "newer" : "corrupt");
            assertStartIsRefused(file, Arrays.copyOf(sound, i), "corrupt");
        }
        Files.write(file, sound);
        assertThat(attributesOf(builder())).containsKey("v");
    }

    private void assertStartIsRefused(Path file, byte[] content, String word) throws IOException {
        Files.write(file, content);
        assertRefused(() -> builder().start(), UNAVAILABLE, file.getFileName().toString(), word);
        assertThat(file).hasBinaryContent(content);
    }

    private AgentBuilder builder() {
        return Agent.builder().name("/a").dataDir(directory);
    }

    private static Map<String, Value> attributesOf(AgentBuilder builder) {
        try (Agent agent = builder.start()) {
            return agent.attributes();
        }
    }
}
