package dev.orrery.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.MeshConfig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each fault is set up on loopback, and must be told from the others. */
@Timeout(60)
class DoctorTest {
    @TempDir
    Path directory;

    private final String key = Agent.newKey();
    private final Agent seed = Agent.builder().name("/seed").key(key).start();
    private final List<Background> agents = new ArrayList<>();

    @AfterEach
    void stop() throws InterruptedException {
        for (Background agent : agents) {
            agent.stop();
        }
        seed.close();
    }

    @Test
    void goodSettingsPassAndJoinNothing() throws IOException {
        assertThat(doctor(keyOption(), "--bind=127.0.0.1:0", "--join=" + seed.address())
                        .ok())
                .contains("is free", "leads to this host", "answers as /seed")
                .doesNotContain("problem");
        assertThat(seed.members("/").members()).hasSize(1);
        assertThat(directory.resolve("data")).doesNotExist();
    }

    @Test
    void aWrongKeyAClosedPortABlockedOneAndABadAdvertisedAddressAreToldApart() throws IOException {
        try (Agent otherKey = Agent.builder().start();
                Agent otherCluster = Agent.builder().key(key).cluster("other").start();
                Agent mesh = Agent.builder().key(key).mesh(MeshConfig.DEFAULT).start();
                DatagramSocket dropsAll = loopback();
                DatagramSocket elsewhere = loopback();
                DatagramSocket closed = loopback()) {
            // It keeps its port, and the kernel refuses all but that one sender.
            closed.connect(dropsAll.getLocalSocketAddress());
            Map<String, String> expected = Map.of(
                    otherKey.address(), "different cluster key",
                    otherCluster.address(), "another name",
                    mesh.address(), "is in a mesh",
                    address(dropsAll), "a firewall blocks UDP port " + dropsAll.getLocalPort(),
                    address(closed), "is closed");
            List<String> options =
                    new ArrayList<>(List.of(keyOption(), "--bind=127.0.0.1:0", "--advertise=" + address(elsewhere)));
            expected.keySet().forEach(address -> options.add("--join=" + address));

            Run run = doctor(options.toArray(String[]::new));

            assertThat(run.status()).isEqualTo(1);
            expected.forEach((address, cause) -> assertThat(run.out().lines())
                    .anyMatch(line -> line.startsWith("problem,seed " + address + ",") && line.contains(cause)));
            assertThat(run.out())
                    .contains("problem,advertised address " + address(elsewhere), "packets sent there do not reach");
        }
    }

    @Test
    void aRunningAgentExaminesItselfAndItsPeers() throws IOException {
        doctor().assertRefused(1, "no agent is running");
        agents.add(Background.agent(directory.resolve("data"), "--name=/a", keyOption(), "--join=" + seed.address()));
        await().until(() ->
                Run.on(directory.resolve("data"), "members", "--min-hosts=2").status() == 0);
        assertThat(doctor().ok()).contains("ok,agent /a,has joined", "leads to this agent", "ok,members,1 of 1");
    }

    @Test
    void aRunningAgentThatAdvertisesAnothersAddressOrHasTheWrongKeySaysSo() {
        Run.on(directory, "validate", "--join=" + seed.address()).assertRefused(2, "needs its key");
        try (Agent stranger = Agent.builder().start()) {
            agents.add(Background.agent(
                    directory.resolve("data"),
                    keyOption(),
                    "--join=" + stranger.address(),
                    "--advertise=" + seed.address()));
            Run run = doctor();
            assertThat(run.status()).isEqualTo(1);
            assertThat(run.out()).contains("different cluster key", "leads to another agent, /seed");
        }
    }

    @ParameterizedTest
    @CsvSource({"500, 2000, to it", "2000, 1199, from it"})
    void aPathThatDropsLargePacketsIsNamedWithItsDirection(int maxOutward, int maxBack, String direction)
            throws IOException {
        try (DatagramSocket relay = loopback()) {
            new Thread(() -> relayToSeed(relay, maxOutward, maxBack)).start();
            Run run = doctor(keyOption(), "--bind=127.0.0.1:0", "--join=" + address(relay), "--join=" + seed.address());
            assertThat(run.status()).isEqualTo(1);
            assertThat(run.out().lines().filter(line -> line.startsWith("problem")))
                    .singleElement()
                    .asString()
                    .contains("path to /seed at " + address(relay), "1,200 bytes " + direction + " are lost", "MTU");
            assertThat(run.out()).contains("pass both ways on 1 of 2 paths");
        }
    }

    /** Passes packets of up to those sizes between the seed and the latest client, until the socket is closed. */
    private void relayToSeed(DatagramSocket relay, int maxOutward, int maxBack) {
        SocketAddress server = HostPort.parse(seed.address(), 0).resolve();
        SocketAddress client = server;
        try {
            while (true) {
                DatagramPacket packet = new DatagramPacket(new byte[2048], 2048);
                relay.receive(packet);
                boolean back = packet.getSocketAddress().equals(server);
                client = back ? client : packet.getSocketAddress();
                if (packet.getLength() <= (back ? maxBack : maxOutward)) {
                    packet.setSocketAddress(back ? client : server);
                    relay.send(packet);
                }
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private Run doctor(String... options) {
        return Run.on(
                directory.resolve("data"),
                Stream.concat(Stream.of("doctor", "--format=csv"), Stream.of(options))
                        .toArray(String[]::new));
    }

    private String keyOption() {
        try {
            return "--key-file=" + Files.writeString(directory.resolve("key"), key);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static DatagramSocket loopback() throws IOException {
        return new DatagramSocket(0, InetAddress.getLoopbackAddress());
    }

    private static String address(DatagramSocket socket) {
        return "127.0.0.1:" + socket.getLocalPort();
    }
}
