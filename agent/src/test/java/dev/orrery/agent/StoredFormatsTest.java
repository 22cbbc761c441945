package dev.orrery.agent;

import static dev.orrery.agent.Cluster.assertRefused;
import static dev.orrery.agent.Cluster.cell;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.tuple;

import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.agent.internal.storage.ClusterStateFile;
import dev.orrery.agent.internal.storage.DirectoryLocation;
import dev.orrery.agent.internal.storage.DirectoryMetadata;
import dev.orrery.agent.internal.storage.StateFile;
import dev.orrery.agent.internal.storage.StoredNeighbors;
import dev.orrery.api.HeldLock;
import dev.orrery.api.Invariant;
import dev.orrery.api.KeyReport;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.Quorum;
import dev.orrery.api.StandingQuery;
import dev.orrery.api.Value;
import dev.orrery.api.VoteCount;
import dev.orrery.protocol.services.DurableLog;
import dev.orrery.protocol.services.StoredState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Opens files that were written in version 1 of each format. If a change fails here, it needs a new version, and samples
 * of its own beside these. Their keys guard nothing, and their ballots are dated 2200 so that they do not expire.
 */
@Timeout(60)
class StoredFormatsTest {
    private static final Path SAMPLES = Path.of("src/test/resources/format-1");

    @TempDir
    Path directory;

    @BeforeEach
    void copySamples() throws IOException {
        try (Stream<Path> samples = Files.list(SAMPLES)) {
            for (Path sample : samples.toList()) {
                Files.copy(sample, directory.resolve(sample.getFileName()));
            }
        }
    }

    @Test
    void queriesKeysRevocationsAndPeersAreRead() {
        StoredState state = ClusterStateFile.readState(directory.resolve("cluster.state"));
        assertThat(state.peerCache().hostsIn("/eu")).isEqualTo(2);
        assertThat(state.peerCache().peers()).hasSize(1);

        try (Agent agent = builder().start()) {
            assertThat(agent.queries()).extracting(StandingQuery::name).containsExactly("webs");
            assertThat(cell(agent.get("webs"))).isEqualTo(1L);
            assertThat(agent.trust().revoked().values()).containsExactly("/eu/stolen");
            assertThat(agent.trust().keys().keys())
                    .extracting(KeyReport.Key::id)
                    .containsExactly("224c8d5bf3314258");
        }
    }

    @Test
    void attributesOfEveryTypeAndNeighboursAreRead() {
        try (Agent agent = builder().set("rack", 1).start()) {
            assertThat(agent.attributes())
                    .containsOnly(
                            entry("role", Value.of("web")),
                            entry("version", Value.parse("1.10")),
                            entry("list", Value.of(List.of(true, -7, 0.5, "é"))),
                            entry("map", Value.of(Map.of("since", Instant.EPOCH, "every", Duration.ofSeconds(90)))));
        }
        assertThat(new StoredNeighbors(new StateFile(directory.resolve("neighbors.state"))).read())
                .containsExactly(entry(new HostPort("127.0.0.1", 7461), 2.5));
    }

    @Test
    void ballotsPassesAndInvariantsAreRead() {
        try (Agent agent = builder().start()) {
            Coordinator fleet = agent.coordinator();

            assertThat(fleet.vote("ship").verified().tally(Quorum.NONE).choices())
                    .containsExactly(
                            new VoteCount.Choice("yes", 3, List.of("/eu/a")),
                            new VoteCount.Choice("no", 1, List.of("/eu/b")));
            agent.forget("/eu");
            assertThat(fleet.barrier("go", 1).await(Barrier.FOREVER)).isEqualTo(2);
            assertThat(fleet.checks()).containsExactly(new Invariant("named", "role IS NOT NULL"));
        }
    }

    @Test
    void aVotersSnapshotAndTheEntriesAfterItAreRead() {
        try (Agent agent = builder().start()) {
            assertThat(agent.locks().list())
                    .extracting(HeldLock::name, HeldLock::holder, HeldLock::fence)
                    .containsExactly(
                            tuple("early", "/eu/a", 1798895740757002L), tuple("late", "/eu/a", 1798895740761123L));
        }
    }

    @Test
    void whatWasReadOutlivesTheWritingOfEveryLogInThePresentFormat() throws IOException {
        ballotsPassesAndInvariantsAreRead();
        assertThat(Files.readAllBytes(directory.resolve("cluster.state"))[4]).isEqualTo((byte) DurableLog.FORMAT);
        assertThat(Files.readAllBytes(directory.resolve("ballots.log"))[7]).isEqualTo((byte) DurableLog.FORMAT);
        assertThat(Files.readAllBytes(directory.resolve("locks.log"))[7]).isEqualTo((byte) DurableLog.FORMAT);
        aVotersSnapshotAndTheEntriesAfterItAreRead();
        try (Agent agent = builder().start()) {
            assertThat(agent.queries()).extracting(StandingQuery::name).containsExactly("webs");
            assertThat(agent.coordinator()
                            .vote("ship")
                            .verified()
                            .tally(Quorum.NONE)
                            .choices())
                    .hasSize(2);
            assertThat(agent.coordinator().checks()).extracting(Invariant::name).containsExactly("named");
        }
    }

    @Test
    void anAuthorityAndItsRecordAreRead() {
        assertThat(Authority.open(directory.resolve("authority.pem")).certificates())
                .extracting(IssuedCertificate::name)
                .containsExactly("/eu/a", "/eu/b", "/eu/stolen");
    }

    @Test
    void aDirectoryThatNamesNoOwnerGetsOneUnlessItsKeysShowThatItWasMoved() {
        Network network = Network.inMemory();
        String key = Agent.newKey();
        try (Agent other = Agent.builder().network(network).key(key).start()) {
            other.awaitJoined(Duration.ofSeconds(20));
            AgentBuilder moved = Agent.builder()
                    .network(network)
                    .name("/eu/a")
                    .dataDir(directory)
                    .key(key)
                    .join(other.address());
            assertRefused(moved::start, CONFLICT, "belongs to another cluster");
        }
        assertThat(directory.resolve("owner.state")).doesNotExist();

        builder().start().close();

        assertRefused(builder().cluster("other")::start, CONFLICT, "belongs to the cluster orrery");
    }

    @Test
    void aDirectoryThatNamesNoOwnerIsRefusedToANameThatItsFilesRuleOut() throws IOException {
        AgentBuilder renamed =
                Agent.builder().network(Network.inMemory()).name("/eu/z").dataDir(directory);
        assertRefused(renamed::start, CONFLICT, "belongs to the host /eu/a", "voters replace");
        Files.delete(directory.resolve("locks.log"));
        assertRefused(renamed::start, CONFLICT, "belongs to one of the hosts /eu/a");
        Files.delete(directory.resolve("ballots.log"));
        assertRefused(renamed.name("/us/a")::start, CONFLICT, "belongs to a host in the zone /eu");
        assertThat(directory.resolve("owner.state")).doesNotExist();

        Files.createFile(directory.resolve("adopt"));
        renamed.start().close();
        assertThat(directory.resolve("owner.state")).exists();
    }

    @Test
    void anOwnerIsRead() {
        byte[] content = HexFormat.of()
                .parseHex(
                        "0163022f610101660100000000000000070000000000000001000000000000000200000000000000030000000000000004");

        assertThat(DirectoryMetadata.decode(content))
                .isEqualTo(new DirectoryMetadata(
                        new DirectoryMetadata.AgentIdentity("c", "/a", true, "f"),
                        List.of(7L),
                        new DirectoryLocation(1, 2, 3),
                        4));
    }

    /** A log ends in a seal of eight bytes, and then zeros. */
    @ParameterizedTest
    @CsvSource({
        "cluster.state, 4, 0",
        "attributes.state, 4, 0",
        "neighbors.state, 4, 0",
        "ballots.log, 7, 8",
        "locks.log, 7, 8"
    })
    void aFileThatIsNewerEmptyCutOrDamagedStopsTheAgentAndIsLeftAsItIs(String name, int versionAt, int sealBytes)
            throws IOException {
        Path file = directory.resolve(name);
        byte[] sound = Files.readAllBytes(file);
        int last = sound.length - 1;
        while (sound[last] == 0) {
            last--;
        }

        assertStartIsRefused(file, flipped(sound, versionAt), "format version 3", "run a newer Orrery");
        assertStartIsRefused(file, new byte[0], "is corrupt");
        assertStartIsRefused(file, Arrays.copyOf(sound, last), "is corrupt");
        assertStartIsRefused(file, flipped(sound, last - sealBytes), "is corrupt");
    }

    private void assertStartIsRefused(Path file, byte[] content, String... words) throws IOException {
        Files.write(file, content);
        AgentBuilder builder = file.endsWith("neighbors.state") ? builder().mesh(MeshConfig.DEFAULT) : builder();
        assertRefused(
                builder::start,
                UNAVAILABLE,
                Stream.concat(Stream.of(file.getFileName().toString()), Stream.of(words))
                        .toArray(String[]::new));
        assertThat(file).hasBinaryContent(content);
    }

    private static byte[] flipped(byte[] sound, int at) {
        byte[] damaged = sound.clone();
        damaged[at] ^= 2;
        return damaged;
    }

    private AgentBuilder builder() {
        return Agent.builder()
                .network(Network.inMemory())
                .identityFile(directory.resolve("host.pem"))
                .voters("/eu/a")
                .dataDir(directory);
    }
}
