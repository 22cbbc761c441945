package dev.orrery.agent;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.agent.internal.net.DatagramPort;
import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.protocol.transport.Address;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A load balancer that keeps each client's port with one backend, as most do. */
@Timeout(60)
class StickyBalancerTest {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private final Network network = Network.inMemory();
    private final DatagramPort front = network.bind(ANY_PORT);
    private final Map<Address, DatagramPort> flows = new HashMap<>();

    @Test
    void aJoinerThatItAlwaysSendsToItselfFindsTheClusterFromAnotherPort() {
        String key = Agent.newKey();
        try (Agent first = Agent.builder().network(network).key(key).start();
                Agent joiner = Agent.builder()
                        .network(network)
                        .key(key)
                        .join(HostPort.of(front.address()).toString())
                        .start()) {
            Awaitility.await()
                    .pollInterval(Duration.ofMillis(2))
                    .atMost(Duration.ofSeconds(30))
                    .until(() -> {
                        relay(
                                Address.of(joiner.runtime().loop.port().address()),
                                Address.of(first.runtime().loop.port().address()));
                        return joiner.stats().hosts() == 2;
                    });

            assertThat(joiner.query("SELECT count(*) FROM hosts").hosts()).isEqualTo(2);
        }
    }

    private void relay(Address joiner, Address first) throws IOException {
        front.drain(
                100,
                (client, packet) -> send(
                        flows.computeIfAbsent(client, unused -> network.bind(ANY_PORT)),
                        client.equals(joiner) || client.port() % 2 == 0 ? joiner : first,
                        packet));
        for (Map.Entry<Address, DatagramPort> flow : flows.entrySet()) {
            flow.getValue().drain(100, (backend, packet) -> send(front, flow.getKey(), packet));
        }
    }

    private static void send(DatagramPort port, Address to, byte[] packet) {
        try {
            port.send(to, packet);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
