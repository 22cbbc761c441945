package dev.orrery.protocol.overlay.mesh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Answer;
import dev.orrery.api.Member;
import dev.orrery.api.MeshConfig;
import dev.orrery.api.NeighborStatus;
import dev.orrery.api.Value;
import dev.orrery.protocol.services.Audience;
import dev.orrery.protocol.services.Responses;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sim.topology.Topologies;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What a mesh answers while its links stay as they are. */
class MeshAnswersTest {
    private static final List<String> NAMES =
            List.of("/eu/ams/a", "/us/b", "/eu/ams/c", "/eu2/d", "/eu/e", "/us/f", "/g", "/eu/fra/h", "/eu");

    private static MeshFleet zoned() {
        return new MeshFleet(MeshConfig.DEFAULT)
                .wire(Topologies.grid(3, 3), NAMES::get)
                .start();
    }

    @ParameterizedTest
    @EnumSource
    void everyElectionLeadsToExactAnswersOverTheRealCipher(MeshConfig.Algorithm election) {
        MeshFleet mesh = new MeshFleet(MeshConfig.DEFAULT.withElection(election));
        mesh.cluster.withRealCipher();
        mesh.wire(Topologies.grid(4, 3)).start().settle(10_000);
        for (SimulatedHost host : mesh.cluster.hosts()) {
            Answer fresh = mesh.fleet.query(host, Fleet.TOTALS_SQL, "/");
            assertThat(Fleet.row(fresh)).isEqualTo(Fleet.truth(mesh.cluster.hosts()));
            assertThat(fresh.failed()).isZero();
        }
    }

    @Test
    void aChangeTakesOneLinkDelayAHopFromWhereItIsMade() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(16));
        mesh.fleet.change(mesh.host(15));
        assertThat(mesh.settle(1_000)).isEqualTo(15);
        mesh.fleet.change(mesh.host(8));
        assertThat(mesh.settle(1_000)).isEqualTo(8);
    }

    @Test
    void aHostReadsItsOwnWriteAtOnce() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(5));
        long before = mesh.cluster.now();
        mesh.fleet.change(mesh.host(4));
        assertThat(Fleet.row(mesh.fleet.totals(mesh.host(4)))).isEqualTo(Fleet.truth(mesh.cluster.hosts()));
        assertThat(mesh.cluster.now()).isEqualTo(before);
    }

    @Test
    void allHostsComeToTheSameDoubles() {
        MeshFleet mesh = MeshFleet.of(Topologies.grid(5, 5));
        mesh.fleet.install(mesh.host(7), "reals", "SELECT sum(x), stddev(x) FROM hosts");
        SplittableRandom random = new SplittableRandom(1);
        for (int round = 0; round < 5; round++) {
            mesh.cluster.hosts().forEach(host -> host.set("x", random.nextDouble() * Math.pow(10, random.nextInt(9))));
            mesh.cluster.runFor(500);
            assertThat(mesh.cluster.hosts().stream()
                            .map(host -> Fleet.row(mesh.fleet.get(host, "reals", "/")))
                            .distinct())
                    .hasSize(1);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anIdleLinkCarriesUnder300BytesASecondWhateverTheNames(MeshConfig.Algorithm election) {
        MeshFleet mesh = new MeshFleet(MeshConfig.DEFAULT.withElection(election))
                .wire(Topologies.grid(4, 4), node -> "/" + "long-name-".repeat(20) + node);
        mesh.cluster.links().jitter(20);
        mesh.start().cluster.runFor(10_000);
        assertThat(mesh.busiestLinkBytesPerSecond(30_000)).isBetween(100.0, 230.0);
    }

    @Test
    void anInstallIsWholeWhenItIsAcknowledgedAndAnUninstallSpreads() {
        MeshFleet mesh = MeshFleet.of(Topologies.ring(12));
        mesh.fleet.install(mesh.host(5), "least", "SELECT min(v) FROM hosts");
        Answer answer = mesh.fleet.get(mesh.host(5), "least", "/");
        assertThat(answer.hosts()).isEqualTo(12);
        assertThat(Fleet.row(answer)).containsExactly(1L);
        mesh.cluster.await(mesh.host(9).node().uninstall("least"));
        mesh.cluster.runFor(50);
        assertThat(mesh.cluster.hosts()).allMatch(host -> host.peek().queries().size() == 1);
    }

    @Test
    void aZoneFiltersByWholeSegmentsOfTheName() {
        MeshFleet mesh = zoned();
        List<Object> truth = Fleet.truth(mesh.fleet.in("/eu"));
        assertThat(truth.get(0)).isEqualTo(4L);
        for (SimulatedHost host : mesh.cluster.hosts()) {
            assertThat(Fleet.row(mesh.fleet.query(host, Fleet.TOTALS_SQL, "/eu")))
                    .isEqualTo(truth);
            assertThat(Fleet.row(mesh.fleet.get(host, "totals", "/eu"))).isEqualTo(truth);
        }
        assertThatThrownBy(() -> mesh.fleet.query(mesh.host(3), Fleet.TOTALS_SQL, "/asia"))
                .hasMessageContaining("there is no host in /asia");
    }

    @Test
    void childrenAreGroupedByName() {
        MeshFleet mesh = zoned();
        mesh.fleet.install(mesh.host(0), "total", "SELECT sum(v) FROM hosts");
        mesh.host(2).crash();
        mesh.settle(5_000);
        Answer answer = mesh.fleet.query(
                mesh.host(6), "SELECT name, kind, members, failed, total FROM children ORDER BY name", "/eu");
        assertThat(answer.rows().stream()
                        .map(row -> row.stream().map(Value::display).toList()))
                .containsExactly(
                        List.of("/eu/ams", "zone", "1", "1", "1"),
                        List.of("/eu/e", "host", "1", "0", "5"),
                        List.of("/eu/fra", "zone", "1", "0", "8"));
    }

    @Test
    void membersListsTheFailedUntilTheyAreForgotten() {
        MeshFleet mesh = zoned();
        mesh.host(5).crash();
        mesh.settle(5_000);
        assertThat(mesh.cluster.await(mesh.host(2).node().members("/us")).members())
                .containsExactly(
                        new Member(
                                "/us/b",
                                mesh.host(1).address().toString(),
                                Member.Status.ALIVE,
                                1,
                                List.of("/eu/ams/a", "/eu/ams/c", "/eu/e")),
                        new Member("/us/f", mesh.host(5).address().toString(), Member.Status.FAILED, 1));
        assertThatThrownBy(() -> mesh.cluster.await(mesh.host(2).node().forget("/us/b")))
                .hasMessageContaining("no failed host is named /us/b");
        mesh.cluster.await(mesh.host(2).node().forget("/us/f"));
        mesh.cluster.runFor(50);
        assertThat(mesh.cluster.running())
                .allMatch(host -> mesh.fleet.totals(host).failed() == 0);
    }

    @Test
    void aQuestionForOneHostTouchesOnlyThePathThere() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(12));
        mesh.cluster
                .hosts()
                .forEach(host -> host.node().services().broadcast().respond("t", (sender, payload) -> new byte[0]));
        Set<SimulatedHost> carriers = new HashSet<>();
        mesh.cluster.tap((from, to, packet) -> {
            if (packet.length > 500) {
                carriers.add(from);
            }
        });
        assertThat(ask(mesh, 7, "/h003").replies()).containsOnlyKeys("/h003");
        for (String name : List.of("/h008", "/h005", "/h004")) {
            assertThat(ask(mesh, 4, name).replies()).containsOnlyKeys(name);
        }
        assertThat(carriers).containsExactlyInAnyOrderElementsOf(mesh.hosts(4, 8));
        assertThat(ask(mesh, 4, "/nobody").error()).hasMessageContaining("there is no host in /nobody");
    }

    private static Responses ask(MeshFleet mesh, int from, String to) {
        return mesh.cluster.await(Fleet.ask(mesh.host(from), Audience.host(to), "t", new byte[600]));
    }

    @Test
    void largeStatesCrossLossyLinks() {
        MeshFleet mesh = MeshFleet.of(Topologies.line(6));
        mesh.cluster.links().loss(0.1).jitter(10).duplication(0.1);
        mesh.cluster.hosts().forEach(host -> host.set("blob", host.name().repeat(20_000)));
        Answer answer = mesh.fleet.query(mesh.host(5), "SELECT blob FROM hosts", "/");
        assertThat(answer.rows().stream().map(row -> row.get(0).toJava()))
                .containsExactlyInAnyOrderElementsOf(mesh.cluster.hosts().stream()
                        .map(host -> host.name().repeat(20_000))
                        .toList());
    }

    @Test
    void theTreeFollowsConfiguredCosts() {
        MeshFleet mesh = MeshFleet.of(Topologies.ring(6));
        mesh.host(5)
                .node()
                .mesh()
                .name(Map.of(mesh.host(0).address(), 50.0, mesh.host(4).address(), Mesh.NO_COST));
        mesh.cluster.runFor(3_000);
        mesh.fleet.change(mesh.host(5));
        assertThat(mesh.settle(100)).isEqualTo(5);
        assertThat(mesh.host(0).peek().mesh().neighbors())
                .extracting(NeighborStatus::length)
                .containsExactly(1.0, 50.0);
    }

    @Test
    void theTreeCanFollowMeasuredRoundTrips() {
        MeshFleet mesh =
                new MeshFleet(MeshConfig.DEFAULT.withLinkLength(MeshConfig.LinkLength.RTT)).wire(Topologies.ring(6));
        Set<SimulatedHost> slow = Set.of(mesh.host(0), mesh.host(5));
        mesh.cluster.links().latency((from, to) -> slow.contains(from) && slow.contains(to) ? 100 : 1);
        mesh.start().cluster.runFor(5_000);
        mesh.fleet.change(mesh.host(5));
        assertThat(mesh.settle(1_000)).isEqualTo(5);
    }
}
