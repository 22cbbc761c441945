package dev.orrery.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import org.junit.jupiter.api.Test;

class TestClusterTest {
    private static final String COUNT = "SELECT count(*) FROM hosts";

    @Test
    void agentsLeaveCrashSplitAndHeal() {
        try (TestCluster cluster = new TestCluster()) {
            Agent first = cluster.start("/eu/a");
            Agent cutOff = cluster.start("/us/b");
            Agent crashed = cluster.start("/us/c");
            cluster.start("/eu/d").close();
            first.install("size", COUNT);

            cluster.crash(crashed);
            cluster.partition(cutOff);
            await().untilAsserted(() -> assertThat(first.get("size").failed()).isEqualTo(2));
            assertThat(first.get("size").hosts()).isEqualTo(1);

            cluster.heal();
            await().untilAsserted(() -> {
                assertThat(first.get("size").hosts()).isEqualTo(2);
                assertThat(first.get("size").failed()).isEqualTo(1);
            });
        }
    }

    @Test
    void anAddressInMemoryIsNoSocketButIsTakenOnlyOnce() throws IOException {
        try (DatagramSocket taken = new DatagramSocket(0, InetAddress.getLoopbackAddress());
                TestCluster cluster = new TestCluster()) {
            String address = "127.0.0.1:" + taken.getLocalPort();
            cluster.start("/a", settings -> settings.bind(address));
            assertThat(cluster.start("/b").query(COUNT).hosts()).isEqualTo(2);
            assertThatThrownBy(() -> cluster.start("/c", settings -> settings.bind(address)))
                    .hasMessageContaining("another agent");
        }
    }
}
