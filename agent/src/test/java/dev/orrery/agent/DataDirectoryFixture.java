package dev.orrery.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.internal.storage.ClusterStateFile;
import dev.orrery.api.KeyReport;
import dev.orrery.api.StandingQuery;
import dev.orrery.protocol.transport.ClusterKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Agents on one network in memory, and a data directory that moves between them. */
abstract class DataDirectoryFixture {
    static final String SQL = "SELECT count(*) FROM hosts";
    static final String MOVER = "127.0.0.1:7001";

    final Network network = Network.inMemory();
    final String key = Agent.newKey();
    final String nextKey = Agent.newKey();
    final String productionKey = Agent.newKey();
    final List<Agent> agents = new ArrayList<>();

    @TempDir
    Path directory;

    @TempDir
    Path elsewhere;

    @AfterEach
    void stop() {
        agents.forEach(network::crash);
    }

    AgentBuilder mover(String givenKey) {
        return unnamed(directory).name("/mover").bind(MOVER).key(givenKey);
    }

    AgentBuilder unnamed(Path data) {
        return Agent.builder().network(network).dataDir(data);
    }

    AgentBuilder other(String name, String givenKey) {
        return Agent.builder().network(network).name(name).key(givenKey);
    }

    Agent start(AgentBuilder builder) {
        Agent agent = builder.start();
        agents.add(agent);
        return agent;
    }

    /** Once it returns, the directory holds a query and a peer. */
    Agent join(AgentBuilder builder, Agent seed) {
        Agent agent = start(builder.join(seed.address()));
        agent.awaitJoined(Duration.ofSeconds(20));
        soon().until(() -> seed.stats().hosts() == 2 && agent.stats().hosts() == 2);
        agent.install("staging", SQL);
        soon().until(() -> !ClusterStateFile.readState(directory.resolve("cluster.state"))
                .peerCache()
                .peers()
                .isEmpty());
        return agent;
    }

    Agent startProduction() {
        Agent production = start(other("/production", productionKey));
        production.install("production", SQL);
        return production;
    }

    void assertIsUntouched(Agent production) {
        assertThat(production.queries()).extracting(StandingQuery::name).containsExactly("production");
        assertThat(production.stats().hosts()).isEqualTo(1);
        assertThat(production.trust().keys().keys())
                .extracting(KeyReport.Key::id)
                .containsExactly(label(productionKey));
    }

    void rotate(Agent agent) {
        agent.trust().installKey(nextKey);
        agent.trust().useKey(label(nextKey));
        agent.trust().removeKey(label(key), true);
    }

    static void fill(AgentBuilder builder) {
        try (Agent agent = builder.start()) {
            agent.install("staging", SQL);
        }
    }

    static void assertKeepsItsData(AgentBuilder builder) {
        try (Agent agent = builder.start()) {
            assertThat(agent.queries()).extracting(StandingQuery::name).containsExactly("staging");
            assertThat(agent.query(SQL).failed())
                    .as("an earlier name counts as failed")
                    .isZero();
        }
    }

    static void assertJoins(Agent agent) {
        soon().until(() -> agent.isJoined() && agent.stats().hosts() == 2);
        assertThat(agent.queries()).extracting(StandingQuery::name).containsExactly("staging");
    }

    static ConditionFactory soon() {
        return await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(30));
    }

    static String label(String text) {
        return ClusterKey.label(ClusterKey.parse(text).id());
    }

    Map<String, String> contents() throws IOException {
        Map<String, String> contents = new TreeMap<>();
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                contents.put(file.getFileName().toString(), HexFormat.of().formatHex(Files.readAllBytes(file)));
            }
        }
        return contents;
    }
}
