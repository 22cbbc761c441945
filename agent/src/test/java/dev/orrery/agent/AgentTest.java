package dev.orrery.agent;

import static dev.orrery.agent.Cluster.assertRefused;
import static dev.orrery.agent.Cluster.cell;
import static dev.orrery.api.OrreryException.Kind.BAD_INPUT;
import static dev.orrery.api.OrreryException.Kind.CONFLICT;
import static dev.orrery.api.OrreryException.Kind.NOT_FOUND;
import static dev.orrery.api.OrreryException.Kind.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.Member;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class AgentTest {
    private final Cluster cluster = new Cluster();

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void answersCoverEveryZoneOrJustTheOneAsked() {
        List<Agent> agents =
                Stream.of("/eu/a", "/eu/b", "/europe/c").map(cluster::add).toList();
        for (int i = 0; i < agents.size(); i++) {
            agents.get(i).set("v", 1 << i);
        }
        Agent outsider = agents.get(2);
        outsider.install("total", "SELECT sum(v) FROM hosts");

        assertThat(cell(outsider.query("SELECT sum(v) FROM hosts"))).isEqualTo(7L);
        assertThat(cell(outsider.query("SELECT sum(v) FROM hosts", "/eu"))).isEqualTo(3L);
        await().untilAsserted(() -> assertThat(cell(outsider.get("total"))).isEqualTo(7L));
        agents.get(0).set("v", 100);
        await().untilAsserted(
                        () -> assertThat(cell(outsider.get("total", "/eu"))).isEqualTo(102L));
        assertThat(AgentInternals.of(outsider).peek("total", "/eu")).isEmpty();
    }

    @Test
    void getAlwaysShowsTheHostsOwnLatestWrite() {
        Agent agent = cluster.add("/eu/a");
        cluster.add("/us/b");
        agent.install("latest", "SELECT max(v) FROM hosts");
        for (long i = 0; i < 500; i++) {
            agent.set("v", i);
            assertThat(cell(agent.get("latest"))).isEqualTo(i);
            assertThat(cell(agent.get("latest"))).isEqualTo(i);
        }
        agent.uninstall("latest");
        assertRefused(() -> agent.get("latest"), NOT_FOUND, "latest");
    }

    @Test
    void aHostThatClosesHasLeftAndIsNotFailed() {
        Agent stays = cluster.add("/a");
        Agent goes = cluster.add("/b");
        Thread.currentThread().interrupt();
        goes.close();

        assertThat(Thread.interrupted()).isTrue();
        await().untilAsserted(() -> assertThat(stays.members("/").members())
                .extracting(Member::name)
                .containsExactly("/a"));
        assertRefused(() -> goes.set("v", 1), UNAVAILABLE, "stopped");
        assertRefused(() -> goes.query("SELECT 1 FROM hosts"), UNAVAILABLE, "stopped");
    }

    @Test
    void closingLeavesNoThreadAndFreesThePort(@TempDir Path directory) throws InterruptedException {
        String port =
                String.valueOf(HostPort.parse(cluster.add("/seed").address(), 0).port());
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Agent agent = cluster.start(Agent.builder()
                .name("/tidy")
                .key(cluster.key)
                .join("localhost:" + port)
                .dataDir(directory));
        agent.install("n", "SELECT count(*) FROM hosts");
        Semaphore entered = new Semaphore(0);
        agent.watch("n", answer -> {
            entered.release();
            try {
                new CountDownLatch(1).await();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
        entered.acquire();
        agent.close();

        assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(
                        thread -> !before.contains(thread) && !thread.getName().startsWith("orrery /seed"))
                .isEmpty();
        assertThat(cluster.start(Agent.builder().bind(agent.address())).address())
                .isEqualTo(agent.address());
    }

    @Test
    void eachMistakeIsRefusedInOneLineThatNamesIt() {
        Agent agent = cluster.add("/a");
        agent.install("q", "SELECT count(*) FROM hosts");
        agent.install("q", "SELECT count(*) FROM hosts");

        assertRefused(() -> agent.install("q", "SELECT 1 FROM hosts"), CONFLICT, "q");
        assertRefused(() -> agent.query("SELEC 1"), BAD_INPUT, "SELEC");
        assertRefused(() -> agent.set("name", "x"), BAD_INPUT, "name");
        assertRefused(() -> agent.set("v", new Object()), BAD_INPUT, "cannot set v");
        assertRefused(() -> agent.set(Map.of("v", 1, "V", 2)), BAD_INPUT, "twice");
        assertRefused(() -> agent.set("v", "x".repeat(32 << 20)), BAD_INPUT, "limit");
        assertRefused(() -> agent.watch("other", answer -> {}), NOT_FOUND, "other");
        assertRefused(() -> Agent.builder().bind(agent.address()).start(), UNAVAILABLE, agent.address(), "in use");
        assertRefused(() -> Agent.builder().join(agent.address()).start(), BAD_INPUT, "needs its key");
        assertRefused(() -> Agent.builder().advertise("0.0.0.0").start(), BAD_INPUT, "advertise");
        assertRefused(() -> Agent.builder().set("v", "x".repeat(5 << 20)).check(), BAD_INPUT, "limit");
        Duration forever = ChronoUnit.FOREVER.getDuration();
        agent.awaitJoined(forever);
        assertRefused(() -> Agent.builder().forgetAfter(forever).start(), BAD_INPUT, "ten years");
        assertRefused(() -> Agent.builder().failureTimeout(forever).start(), BAD_INPUT, "from 1s to 2m");
        assertRefused(
                () -> Agent.builder().failureTimeout(Duration.ofMillis(999)).check(), BAD_INPUT, "999ms");
        assertThatThrownBy(() -> Agent.builder().key("almost-a-secret")).hasMessageNotContaining("almost");
        assertThat(agent.attributes()).isEmpty();
    }

    @Test
    void anAgentWithTheWrongKeySaysSoAndIsNotCounted() {
        Agent member = cluster.add("/a");
        Agent stranger = cluster.start(Agent.builder().key(Agent.newKey()).join(member.address()));

        assertRefused(() -> stranger.query("SELECT count(*) FROM hosts"), UNAVAILABLE, "key");
        assertRefused(stranger::queries, UNAVAILABLE, "key");
        assertThat(member.query("SELECT count(*) FROM hosts").hosts()).isEqualTo(1);
    }

    @Test
    void aMebibyteOfAttributesIsHeldAndCanBeAskedAbout() {
        Agent asker = cluster.add("/a");
        cluster.add("/b").set("blob", "x".repeat(1 << 20));
        assertThat(cell(asker.query("SELECT max(length(blob)) FROM hosts"))).isEqualTo(1L << 20);
    }

    @Test
    void garbageOnTheGossipPortChangesNothing() throws IOException {
        Agent agent = cluster.add("/a");
        cluster.add("/b");
        Random random = new Random(1);
        try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            for (int i = 0; i < 2000; i++) {
                byte[] garbage = new byte[random.nextInt(3000)];
                random.nextBytes(garbage);
                socket.send(new DatagramPacket(
                        garbage,
                        garbage.length,
                        HostPort.parse(agent.address(), 0).resolve()));
            }
        }
        cluster.awaitHosts(2);
        assertThat(agent.members("/").members()).extracting(Member::name).containsExactlyInAnyOrder("/a", "/b");
    }

    @Test
    void agentsJoinOverIpv6() {
        assumeTrue(hasIpv6());
        Agent first = cluster.start(Agent.builder().key(cluster.key).bind("[::1]:0"));
        cluster.start(Agent.builder().key(cluster.key).bind("[::1]:0").join(first.address()));
        cluster.awaitHosts(2);
        assertThat(first.members("/").members())
                .allMatch(member -> member.address().startsWith("["));
    }

    private static boolean hasIpv6() {
        try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getByName("::1"))) {
            return socket.isBound();
        } catch (IOException e) {
            return false;
        }
    }
}
