package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Many hosts that arrive together. */
class CrowdTest {
    @Test
    void hostsWhoseSeedIsStillJoiningWaitForItInsteadOfFoundingAClusterEach() {
        SimulatedCluster cluster = new SimulatedCluster(1);
        SimulatedHost founder = cluster.add("/founder");
        SimulatedHost seed = cluster.add("/seed").start();
        Fleet.flat(20)
                .forEach(name ->
                        cluster.add(name).joinThrough(List.of(seed.address())).start());
        cluster.runFor(4_000);
        assertThat(cluster.running()).noneMatch(host -> host.peek().joined());
        founder.start();
        cluster.runFor(2_000);
        assertThat(cluster.await(seed.node().members("/")).members()).hasSize(22);
    }

    @Test
    void strayHostsMergeIntoAWideZoneAtOnceAndNeverShrinkItsAnswer() {
        Fleet fleet = Fleet.of(Fleet.flat(150));
        List<SimulatedHost> members = List.copyOf(fleet.cluster.hosts());
        List<SimulatedHost> strays = IntStream.range(0, 60)
                .mapToObj(i -> fleet.cluster
                        .add("/stray" + i)
                        .joinThrough(List.of())
                        .set("v", 0)
                        .start())
                .toList();
        fleet.cluster.runFor(1_000);
        strays.forEach(stray -> stray.joinThrough(List.of(fleet.host(0).address())));
        assertThat(fleet.answersDuring(members.subList(0, 10), () -> fleet.settle(2_000)))
                .allMatch(answer -> answer.hosts() >= members.size());
    }
}
