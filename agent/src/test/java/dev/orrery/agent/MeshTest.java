package dev.orrery.agent;

import static dev.orrery.agent.Cluster.assertRefused;
import static dev.orrery.agent.Cluster.cell;
import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.api.MeshConfig;
import dev.orrery.api.NeighborStatus;
import dev.orrery.fields.MeshProgram;
import dev.orrery.fields.Program;
import dev.orrery.fields.Route;
import dev.orrery.fields.Sensor;
import dev.orrery.fields.Spreading;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Meshes of real agents on loopback. */
@Timeout(60)
class MeshTest {
    // The example of docs/mesh.md.
    static final Sensor<Boolean> GATEWAY = new Sensor<>("gateway", false);

    record Uplink(String gateway, double distance) {}

    static final Program<Uplink> NEAREST_GATEWAY = round -> {
        Route route = Spreading.routeTo(round, "route", round.sense(GATEWAY));
        String gateway = Spreading.broadcast(round, "name", route, round.self().name());
        return new Uplink(gateway, route.distance());
    };

    static final MeshProgram<Uplink> UPLINK = MeshProgram.of("uplink", 1, NEAREST_GATEWAY)
            .withTiming(Duration.ofMillis(500), Duration.ofSeconds(3))
            .reacting();

    private final Cluster cluster = new Cluster();

    @AfterEach
    void close() {
        cluster.close();
    }

    private AgentBuilder builder(String name) {
        return Agent.builder().name(name).key(cluster.key).mesh(MeshConfig.DEFAULT);
    }

    private List<Agent> line(int hosts) {
        List<Agent> line = new ArrayList<>(List.of(cluster.start(builder("/n0"))));
        for (int i = 1; i < hosts; i++) {
            line.add(cluster.start(builder("/n" + i).neighbor(line.get(i - 1).address())));
        }
        cluster.awaitHosts(hosts);
        return line;
    }

    @Test
    void aLineAnswersAndFollowsTheHostOfHighestPriority() {
        List<Agent> line = line(3);
        assertThat(line.get(2).mesh().leader()).isEqualTo("/n0");
        Agent mains = cluster.start(builder("/z")
                .mesh(MeshConfig.DEFAULT.withPriority(1))
                .neighbor(line.get(2).address()));
        cluster.awaitHosts(4);
        await().until(() -> line.get(0).mesh().leader().equals("/z"));

        line.get(0).install("watts", "SELECT sum(watts) FROM hosts");
        List<Object> seen = new CopyOnWriteArrayList<>();
        line.get(0).watch("watts", answer -> seen.add(cell(answer)));
        mains.set("watts", 40);
        assertThat(cell(mains.get("watts"))).isEqualTo(40L);
        await().until(() -> seen.contains(40L));
    }

    @Test
    void everyHostFindsItsNearestGateway() {
        List<RunningProgram<Uplink>> runs =
                line(5).stream().map(agent -> agent.mesh().run(UPLINK)).toList();
        runs.get(0).set(GATEWAY, true);
        await().until(() -> runs.get(3).result().equals(Optional.of(new Uplink("/n0", 3))));
        runs.get(4).set(GATEWAY, true);
        await().until(() -> runs.get(3).result().equals(Optional.of(new Uplink("/n4", 1))));
        assertThat(runs.get(1).result()).contains(new Uplink("/n0", 1));
    }

    @Test
    void anAddedNeighbourOutlivesARestartUntilItIsRemoved(@TempDir Path directory) {
        Agent other = cluster.start(builder("/other"));
        try (Agent first = builder("/own").dataDir(directory).start()) {
            first.mesh().addNeighbor(other.address(), 2.5);
        }
        try (Agent second = builder("/own").dataDir(directory).start()) {
            await().until(() -> other.query("SELECT count(*) FROM hosts").hosts() == 2);
            assertThat(other.mesh().neighbors())
                    .extracting(NeighborStatus::length)
                    .contains(2.5);
            second.mesh().removeNeighbor(other.address());
            await().until(() -> other.query("SELECT count(*) FROM hosts").hosts() == 1);
        }
        try (Agent third = builder("/own").dataDir(directory).start()) {
            assertThat(third.mesh().neighbors()).isEmpty();
        }
    }

    @Test
    void theAgentOutlivesAnErrorOnItsOwnThread() {
        AtomicInteger rounds = new AtomicInteger();
        Program<Integer> failingOnce = round -> {
            if (Thread.currentThread().getName().endsWith("gossip") && rounds.incrementAndGet() == 1) {
                throw new InternalError("for a moment");
            }
            return 0;
        };

        line(1).get(0)
                .mesh()
                .run(MeshProgram.of("failing", 1, failingOnce)
                        .withTiming(Duration.ofMillis(100), Duration.ofSeconds(1)));

        await().until(() -> rounds.get() > 1);
    }

    @Test
    void mistakesAreRefusedByName() {
        Agent agent = cluster.start(builder("/a"));
        assertRefused(() -> builder("/b").join(agent.address()).start(), BAD_INPUT, "--neighbor");
        assertRefused(() -> Agent.builder().neighbor(agent.address()).start(), BAD_INPUT, "mesh");
        assertRefused(() -> cluster.start(Agent.builder()).mesh(), BAD_INPUT, "zones");
        assertRefused(() -> agent.mesh().addNeighbor(agent.address(), Double.NaN), BAD_INPUT, "cost");
        assertRefused(() -> agent.mesh().removeNeighbor("127.0.0.1:9"), NOT_FOUND, "it names none");
        assertRefused(() -> UPLINK.withTiming(Duration.ofSeconds(2), Duration.ofSeconds(1)), BAD_INPUT, "retention");
        agent.mesh().run(UPLINK);
        assertRefused(() -> agent.mesh().run(UPLINK), CONFLICT, "already runs");
    }
}
