package dev.orrery.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.api.AgentStats;
import dev.orrery.api.Value;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class ReconfigureTest {
    @TempDir
    Path directory;

    @Test
    void newStartUpAttributesActAsARestartWouldAndLaterEditsOutliveOne() {
        try (Agent agent = Agent.builder()
                .dataDir(directory)
                .set("kept", 1)
                .set("changed", 1)
                .set("edited", 1)
                .set("gone", 1)
                .start()) {
            agent.store(Map.of("kept", 5, "changed", 5, "edited", 5));
            AgentInternals.of(agent).reconfigure(Map.of("kept", 1, "changed", 2, "added", 2), List.of());
            assertThat(Value.of(agent.attributes()).toJson())
                    .isEqualTo("{\"added\":2,\"changed\":2,\"edited\":5,\"kept\":5}");
            agent.store(Map.of("added", 9));
        }
        try (Agent agent = Agent.builder()
                .dataDir(directory)
                .set("kept", 1)
                .set("changed", 2)
                .set("added", 2)
                .start()) {
            assertThat(Value.of(agent.attributes()).toJson())
                    .isEqualTo("{\"added\":9,\"changed\":2,\"edited\":5,\"kept\":5}");
        }
    }

    @Test
    void aNewSeedIsJoinedAndTheVitalsShowIt() {
        String key = Agent.newKey();
        try (Agent one = Agent.builder().key(key).set("old", 1).start();
                Agent other = Agent.builder().key(key).start()) {
            one.awaitJoined(Duration.ofSeconds(10));
            assertThat(one.stats().hosts()).isEqualTo(1);
            assertThat(one.stats().sent()).isEqualTo(new AgentStats.Flow(0, 0));

            AgentInternals.of(one).reconfigure(Map.of(), List.of(other.address()));

            await().atMost(Duration.ofSeconds(50)).until(() -> one.stats().hosts() == 2);
            assertThat(other.stats().received().bytes())
                    .isPositive()
                    .isLessThanOrEqualTo(one.stats().sent().bytes());
            assertThat(one.attributes()).isEmpty();
        }
    }
}
