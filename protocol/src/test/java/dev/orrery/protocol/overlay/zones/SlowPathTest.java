package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.api.Answer;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.protocol.transport.Address;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Zones in which the site /ship is far from the others. */
class SlowPathTest {
    private static final List<String> SHORE =
            List.of("/us/h0", "/us/h1", "/us/h2", "/us/h3", "/ap/h0", "/ap/h1", "/ap/h2", "/ap/h3");

    private static Fleet fleet(long seed, long roundTripMillis, int shipHosts) {
        SimulatedCluster cluster = new SimulatedCluster(seed);
        cluster.links().latency((from, to) -> isAboard(from) == isAboard(to) ? 1 : roundTripMillis / 2);
        Stream<String> ship = IntStream.range(0, shipHosts).mapToObj(i -> "/ship/h" + i);
        Fleet fleet =
                new Fleet(cluster).start(Stream.concat(SHORE.stream(), ship).toList());
        cluster.runFor(15_000);
        return fleet;
    }

    private static boolean isAboard(SimulatedHost host) {
        return host.name().startsWith("/ship");
    }

    @ParameterizedTest
    @ValueSource(longs = {2, 300, 600, 700, 1_500})
    void aTwoSecondPauseEvictsNobody(long roundTripMillis) {
        Fleet fleet = fleet(roundTripMillis, roundTripMillis, 1);
        List<Answer> answers = fleet.answersDuring(fleet.cluster.hosts(), () -> {
            for (int i = 0; i < 100; i++) {
                SimulatedHost host = fleet.host(i % 2 == 0 ? SHORE.size() : i % SHORE.size());
                host.pause();
                fleet.cluster.runFor(2_000);
                host.resume();
                fleet.cluster.runFor(8_000 + 37L * i);
            }
        });
        assertThat(answers).allMatch(answer -> answer.hosts() == 9);
    }

    @ParameterizedTest
    @ValueSource(longs = {700, 1_500})
    void tenMinutesOfFifteenPercentLossEvictNobody(long roundTripMillis) {
        Fleet fleet = fleet(1, roundTripMillis, 3);
        fleet.cluster.links().loss(0.15);
        assertThat(fleet.answersDuring(fleet.cluster.hosts(), () -> fleet.cluster.runFor(600_000)))
                .allMatch(answer -> answer.hosts() == 11);
    }

    @ParameterizedTest
    @ValueSource(longs = {700, 1_500})
    void aFarSiteDoesNotSlowDetectionOnTheLan(long roundTripMillis) {
        Fleet fleet = fleet(1, roundTripMillis, 3);
        for (String zone : List.of("/us", "/ap", "/us", "/ap")) {
            fleet.issuerOf(zone).crash();
            List<SimulatedHost> neighbors =
                    fleet.in(zone).stream().filter(SimulatedHost::isRunning).toList();
            long left = fleet.cluster.running().size();
            assertThat(fleet.cluster.runUntil(
                            () -> neighbors.stream()
                                    .allMatch(host -> host.peek().headcount().alive() == left),
                            3_500))
                    .isTrue();
            fleet.cluster.runFor(20_000);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {700, 1_500})
    void aFarHostThatCrashesIsEvictedAFewRoundTripsLater(long roundTripMillis) {
        Fleet fleet = fleet(1, roundTripMillis, 1);
        fleet.host(SHORE.size()).crash();
        fleet.settle(3_500 + roundTripMillis * 5 / 4);
    }

    @ParameterizedTest
    @CsvSource({"700, /ship/new", "700, /us/new", "1500, /ship/new", "1500, /us/new"})
    void aJoinerFindsItsZoneFromASeedAtEitherSite(long roundTripMillis, String name) {
        for (int seed = 0; seed < 11; seed += 2) {
            Fleet fleet = fleet(seed, roundTripMillis, 3);
            List<Address> seeds = List.of(fleet.host(seed).address());
            List<Answer> answers = fleet.answersDuring(fleet.cluster.running(), () -> {
                SimulatedHost joiner =
                        fleet.cluster.add(name).set("v", 0).joinThrough(seeds).start();
                assertThat(fleet.cluster.runUntil(joiner.peek()::joined, 5 * roundTripMillis))
                        .isTrue();
                assertThat(joiner.peek().headcount().alive()).isEqualTo(12);
                fleet.settle(4 * roundTripMillis);
                assertThat(fleet.totals(joiner).failed()).isZero();
            });
            assertThat(answers).allMatch(answer -> answer.hosts() >= 11 && answer.failed() == 0);
        }
    }

    @ParameterizedTest
    @CsvSource({"700, 1", "700, 3", "1500, 1", "1500, 3"})
    void aFarSiteThatLeavesIsNeverFailed(long roundTripMillis, int shipHosts) {
        Fleet fleet = fleet(1, roundTripMillis, shipHosts);
        List<SimulatedHost> shore = fleet.cluster.hosts().subList(0, SHORE.size());
        List<Answer> answers = fleet.answersDuring(shore, () -> {
            fleet.in("/ship").forEach(SimulatedHost::leave);
            fleet.settle(shore, 2 * roundTripMillis);
            fleet.cluster.runFor(20_000);
        });
        assertThat(answers).allMatch(answer -> answer.failed() == 0);
        assertThat(fleet.cluster.running()).isEqualTo(shore);
    }

    @ParameterizedTest
    @ValueSource(longs = {700, 1_500})
    void afterAPartitionOldTombstonesAreRefutedBeforeTheyAreBelieved(long roundTripMillis) {
        for (int seed = 0; seed < 5; seed++) {
            Fleet fleet = fleet(seed, roundTripMillis, 3);
            fleet.cluster.links().partition(SlowPathTest::isAboard);
            fleet.cluster.runFor(30_000);
            List<Answer> answers = fleet.answersDuring(fleet.cluster.hosts().subList(0, SHORE.size()), () -> {
                fleet.cluster.links().heal();
                fleet.settle(20_000);
                fleet.cluster.runFor(20_000);
            });
            assertThat(answers).map(Answer::hosts).allMatch(hosts -> hosts >= SHORE.size());
            assertThat(fleet.cluster.hosts())
                    .allMatch(host -> fleet.totals(host).failed() == 0);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {700, 1_500})
    void aFarSiteKeepsItsRowWhileItsIssuersDieInTurn(long roundTripMillis) {
        Fleet fleet = fleet(1, roundTripMillis, 8);
        for (int i = 0; i < 5; i++) {
            fleet.issuerOf("/ship").crash();
            int left = fleet.cluster.running().size();
            List<Answer> answers = fleet.answersDuring(fleet.cluster.running(), () -> {
                fleet.settle(3_700 + 2 * roundTripMillis);
                fleet.cluster.runFor(10_000);
            });
            assertThat(answers).allMatch(answer -> answer.hosts() >= left);
        }
    }

    @ParameterizedTest
    @ValueSource(longs = {700, 1_500})
    void aFarSiteThatWaitsForOneOfItsHostsStillAnswersInTime(long roundTripMillis) {
        Fleet fleet = fleet(1, roundTripMillis, 3);
        fleet.cluster.runFor(1_000);
        fleet.host(SHORE.size() + 1).crash();
        Answer answer = fleet.query(fleet.host(0), Fleet.TOTALS_SQL, "/");
        assertThat(answer.hosts()).isEqualTo(10);
        assertThat(answer.missing().size() + answer.failed()).isEqualTo(1);
    }
}
