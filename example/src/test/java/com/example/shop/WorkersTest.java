package com.example.shop;

import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.orrery.agent.Agent;
import dev.orrery.agent.TestCluster;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class WorkersTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    @Test
    void theBacklogFollowsTheInstancesThatAreAlive() {
        try (TestCluster cluster = new TestCluster()) {
            Workers busy = new Workers(cluster.start("/eu/shop1"));
            Agent other = cluster.start("/us/shop2");
            busy.report(7);
            new Workers(other).report(2);
            await().atMost(PATIENCE).until(() -> busy.backlog() == 9);
            assertEquals(Optional.of("/us/shop2"), busy.idlest());

            cluster.crash(other);
            await().atMost(PATIENCE).until(() -> busy.backlog() == 7);
            assertEquals(Optional.of("/eu/shop1"), busy.idlest());
        }
    }
}
