package dev.orrery.protocol.overlay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.api.MeshConfig;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.testing.MeshFleet;
import dev.orrery.protocol.transport.RoundTrips;
import dev.orrery.sim.cluster.Bottleneck;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import dev.orrery.sql.Limits;
import dev.orrery.sql.plan.Query;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Thirty hosts are behind a link of 256 kbit/s, and three before it. */
class QueueingDelayTest {
    private static final int NEAR = 3;
    private static final int HOSTS = 33;

    private SimulatedCluster cluster;
    private Bottleneck toNear;
    private Bottleneck toFar;

    private void connect(long seed, long queueMillis) {
        cluster = new SimulatedCluster(seed);
        toNear = new Bottleneck(256_000, queueMillis);
        toFar = new Bottleneck(256_000, queueMillis);
        cluster.links()
                .latency((from, to) -> isFar(from) == isFar(to) ? 1 : 30)
                .bottlenecks((from, to) -> isFar(from) == isFar(to) ? null : isFar(from) ? toNear : toFar);
    }

    private static boolean isFar(SimulatedHost host) {
        return host.index() >= NEAR;
    }

    private Fleet zone() {
        Fleet fleet = new Fleet(cluster);
        for (int i = 0; i < HOSTS - 1; i++) {
            fleet.start("/hq/h" + i);
            cluster.runFor(500);
        }
        return fleet.start(List.of("/hq/last"));
    }

    /** Each far host is a neighbour of one near host, so thirty links share the queue. */
    private Fleet mesh() {
        return mesh(MeshConfig.DEFAULT);
    }

    private Fleet mesh(MeshConfig config) {
        MeshFleet mesh = new MeshFleet(new Fleet(cluster), config);
        for (int i = 0; i < HOSTS; i++) {
            SimulatedHost host = mesh.add("/hq/h" + i);
            if (i > 0) {
                mesh.link(host, mesh.host(i < NEAR ? i - 1 : i % NEAR));
            }
        }
        return mesh.start().fleet;
    }

    /** Ten answers of 13 kB take the link 4 s. */
    @ParameterizedTest
    @CsvSource({"zone, 1000, 3", "zone, 5000, 3", "zone, 5000, 1", "mesh, 1000, 3", "mesh, 5000, 3", "mesh, 5000, 1"})
    void aBurstOfQueriesEvictsNobody(String overlay, long queueMillis, int askers) {
        for (int seed = 0; seed < 2; seed++) {
            connect(seed, queueMillis);
            Fleet fleet = overlay.equals("zone") ? zone() : mesh();
            cluster.hosts().forEach(host -> host.set("blob", (host.name() + " ").repeat(54)));
            cluster.runFor(30_000 + 311L * seed);
            Query query = Query.compile("SELECT name, blob FROM hosts", Limits.ONE_OFF);
            long before = toNear.offeredBytes();
            List<Answer> answers = fleet.answersDuring(cluster.hosts(), () -> {
                IntStream.range(0, 10)
                        .forEach(i -> fleet.host(i % askers).node().query(query, "/"));
                cluster.runFor(40_000);
            });
            assertThat(toNear.offeredBytes() - before).isGreaterThan(128_000);
            assertThat(answers.stream().map(Answer::hosts).distinct())
                    .as("seed %d", seed)
                    .containsOnly((long) HOSTS);
        }
    }

    @Test
    void aQueueDoesNotLengthenAMeasuredLink() {
        connect(1, 1_000);
        Fleet fleet = mesh(MeshConfig.DEFAULT.withLinkLength(MeshConfig.LinkLength.RTT));
        cluster.hosts().forEach(host -> host.set("blob", host.name() + "x".repeat(5_000)));
        cluster.runFor(10_000);
        fleet.host(0).node().query(Query.compile("SELECT name, blob FROM hosts", Limits.ONE_OFF), "/");
        for (int second = 0; second < 10; second++) {
            cluster.runFor(1_000);
            assertThat(fleet.host(0).node().mesh().neighbors()).allMatch(neighbor -> neighbor.length() < 100);
        }
    }

    /** The answer is 900 kB, and the link carries 320 kB before the deadline. */
    @ParameterizedTest
    @CsvSource({"zone, 100", "zone, 1000", "zone, 5000", "mesh, 100", "mesh, 1000", "mesh, 5000"})
    void anAnswerThatNeedsMoreOfTheLinkThanItHasEvictsNobody(String overlay, long queueMillis) {
        connect(1, queueMillis);
        Fleet fleet = overlay.equals("zone") ? zone() : mesh();
        cluster.hosts().forEach(host -> host.set("blob", host.name() + "x".repeat(30_000)));
        cluster.runFor(30_000);
        List<Answer> answers = fleet.answersDuring(cluster.hosts(), () -> {
            assertThat(fleet.query(fleet.host(0), "SELECT name, blob FROM hosts", "/")
                            .missing())
                    .isNotEmpty();
            cluster.runFor(30_000);
        });
        assertThat(answers.stream().map(Answer::hosts).distinct()).containsOnly((long) HOSTS);
    }

    @Test
    void aFarHostThatSendsButCannotHearIsStillEvicted() {
        connect(1, 1_000);
        Fleet fleet = new Fleet(cluster).start(Fleet.flat(NEAR + 1));
        cluster.links().block((from, to) -> isFar(to));
        fleet.settle(cluster.hosts().subList(0, NEAR), 3_700 + RoundTrips.MAX_MILLIS);
    }

    @Test
    void aQueueOnTheLinkDoesNotSlowDetectionOnTheLan() {
        connect(1, 5_000);
        Fleet fleet = zone();
        cluster.hosts().forEach(host -> host.set("blob", (host.name() + " ").repeat(54)));
        cluster.runFor(30_000);
        Query query = Query.compile("SELECT name, blob FROM hosts", Limits.ONE_OFF);
        IntStream.range(0, 10).forEach(i -> fleet.host(0).node().query(query, "/"));
        fleet.host(15).crash();
        assertThat(cluster.runUntil(() -> fleet.host(20).peek().headcount().failed() == 1, 3_500))
                .isTrue();
    }
}
