package dev.orrery.protocol.overlay.mesh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.MeshConfig;
import dev.orrery.protocol.services.Services;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SlowLinksTest {
    private static MeshFleet mesh(Topology topology, long roundTripMillis) {
        MeshFleet mesh = new MeshFleet(MeshConfig.DEFAULT).wire(topology);
        mesh.cluster.links().latency((from, to) -> roundTripMillis / 2);
        mesh.cluster.hosts().forEach(SimulatedHost::start);
        assertThat(mesh.cluster.runUntil(
                        () -> mesh.cluster.hosts().stream()
                                .allMatch(host -> host.peek().headcount().alive() == topology.size()),
                        300_000))
                .isTrue();
        mesh.fleet.start(List.of());
        mesh.cluster.runFor(10_000);
        return mesh;
    }

    /** Fourteen hosts of a line are within 10 s of its end, there and back. */
    @ParameterizedTest
    @CsvSource({"0, 12", "29, 12", "15, 23"})
    void aQueryAlongADeepLineAnswersWithTheHostsInReachAndNamesTheRest(int asker, int inReach) {
        MeshFleet mesh = mesh(Topologies.line(30), 700);
        long askedAt = mesh.cluster.now();
        Answer answer = mesh.fleet.query(mesh.host(asker), "SELECT name FROM hosts", "/");
        assertThat(mesh.cluster.now() - askedAt).isLessThanOrEqualTo(10_000);
        assertThat(answer.hosts()).isGreaterThanOrEqualTo(inReach);
        Stream<String> answered =
                answer.rows().stream().map(row -> (String) row.get(0).toJava());
        assertThat(Stream.concat(answered, answer.missing().stream()))
                .containsExactlyInAnyOrderElementsOf(
                        mesh.cluster.hosts().stream().map(SimulatedHost::name).toList());
    }

    @ParameterizedTest
    @CsvSource({"0, 1200", "2, 800", "3, 600", "6, 1200"})
    void servicesWaitForTheFarthestHostAndNotOnlyForTheNeighbors(int host, long roundTripMillis) {
        MeshFleet mesh = mesh(Topologies.line(7), 200);

        assertThat(mesh.host(host).peek().services().timing().roundTripMillis())
                .isBetween(roundTripMillis, roundTripMillis + 20);
    }

    @Test
    void anExchangeWithANearHostDoesNotWaitForTheFarthest() {
        MeshFleet mesh = mesh(Topologies.line(7), 200);
        Services services = mesh.host(0).node().services();
        String near = mesh.host(2).name();
        assertThat(services.timing(List.of(near)).roundTripMillis()).isBetween(1_200L, 1_220L);

        services.messenger().send(near, "test", new byte[0]);
        mesh.cluster.runFor(1_000);

        assertThat(services.timing(List.of(near)).roundTripMillis()).isBetween(400L, 420L);
    }

    @ParameterizedTest
    @ValueSource(longs = {700, 1_500})
    void tenMinutesOfFifteenPercentLossDropNoLink(long roundTripMillis) {
        MeshFleet mesh = mesh(Topologies.line(5), roundTripMillis);
        mesh.cluster.links().loss(0.15);
        assertThat(mesh.fleet.answersDuring(mesh.cluster.hosts(), () -> mesh.cluster.runFor(600_000)))
                .allMatch(answer -> answer.hosts() == 5);
    }

    @ParameterizedTest
    @ValueSource(longs = {700, 1_500})
    void aHostLeavesAndReturnsWithoutBeingFailedOrAnsweringAlone(long roundTripMillis) {
        MeshFleet mesh = mesh(Topologies.ring(5), roundTripMillis);
        SimulatedHost host = mesh.host(4);
        List<Answer> answers = mesh.fleet.answersDuring(mesh.hosts(0, 4), () -> {
            host.leave();
            mesh.settle(mesh.hosts(0, 4), 10 * roundTripMillis);
            mesh.cluster.runFor(10_000);
        });
        assertThat(answers).allMatch(answer -> answer.failed() == 0);
        host.start();
        assertThat(mesh.cluster.runUntil(host.peek()::joined, 15 * roundTripMillis))
                .isTrue();
        assertThat(host.peek().headcount().alive()).isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(longs = {700, 1_500})
    void theNextHostLeadsAfterTheLeaderCrashes(long roundTripMillis) {
        MeshFleet mesh = mesh(Topologies.ring(5), roundTripMillis);
        mesh.host(0).crash();
        mesh.settle(3_000 + 12 * roundTripMillis);
    }
}
