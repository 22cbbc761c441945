package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

public class DisseminationTest {
    static Stream<List<String>> layouts() {
        return Stream.of(Fleet.flat(32), Fleet.zoned(32, 4), Fleet.deep(60));
    }

    @ParameterizedTest
    @MethodSource("layouts")
    void aQuietChangeReachesEveryoneInAFewHops(List<String> names) {
        Fleet fleet = Fleet.of(names);
        for (SimulatedHost host : fleet.cluster.hosts()) {
            fleet.change(host);
            fleet.settle(25);
            fleet.cluster.runFor(1_000);
        }
    }

    @ParameterizedTest
    @MethodSource("layouts")
    void gossipAloneMakesEveryoneAgree(List<String> names) {
        Fleet fleet = new Fleet(new SimulatedCluster(2).withSettings(settings -> settings.pushBytesPerSecond(0)));
        fleet.start(names);
        fleet.change(fleet.host(5));
        assertThat(fleet.settle(15_000)).isGreaterThan(25);
    }

    @ParameterizedTest
    @MethodSource("layouts")
    void gossipRepairsWhatPushLost(List<String> names) {
        Fleet fleet = Fleet.of(names);
        fleet.cluster.links().loss(0.15).duplication(0.05).jitter(20);
        for (int i = 0; i < 10; i++) {
            fleet.change(fleet.host(i));
            fleet.settle(8_000);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void anIdleHostSendsUnder180BytesASecond(int zones) {
        Fleet fleet = Fleet.of(Fleet.zoned(32, zones));
        fleet.cluster.runFor(10_000);
        assertThat(fleet.idleBytesPerSecond()).isLessThan(180);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void whenEveryHostChangesEachSecondOneSendsUnder2500BytesASecond(int zones) {
        Fleet fleet = Fleet.of(Fleet.zoned(32, zones));
        assertThat(fleet.bytesPerSecond(() -> churn(fleet, 20))).isLessThan(2_500);
        fleet.settle(500);
    }

    @Test
    void pushStaysUnderItsCeiling() {
        Fleet fleet = new Fleet(new SimulatedCluster(3).withSettings(settings -> settings.pushBytesPerSecond(10_000)));
        fleet.start(Fleet.zoned(16, 1));
        SimulatedHost hub = fleet.issuerOf("/z0");
        long before = hub.bytesSent();
        churn(fleet, 30);
        // Heartbeats and gossip come on top.
        assertThat((hub.bytesSent() - before) / 30).isBetween(9_000L, 12_000L);
        fleet.settle(3_000);
    }

    @Test
    void anAttributeThatNoQueryReadsCostsNothing() {
        Fleet fleet = Fleet.of(Fleet.flat(8));
        double bytes = fleet.bytesPerSecond(() -> {
            for (int second = 0; second < 30; second++) {
                fleet.host(3).set("notes", "x".repeat(1 << 20) + second);
                fleet.cluster.runFor(1_000);
            }
        });
        assertThat(bytes).isLessThan(180);
        assertThat(Fleet.row(fleet.query(fleet.host(0), "SELECT max(length(notes)) FROM hosts", "/")))
                .containsExactly((1L << 20) + 2);
    }

    @Test
    void everyHostComputesTheSameDoubles() {
        Fleet fleet = Fleet.of(Fleet.deep(40));
        Random random = new Random(4);
        fleet.cluster.hosts().forEach(host -> host.set("x", random.nextGaussian() * Math.pow(10, random.nextInt(12))));
        String sql = "SELECT sum(x), stddev(x) FROM hosts";
        fleet.install(fleet.host(0), "doubles", sql);
        fleet.cluster.runFor(2_000);
        Set<List<Object>> rows = new HashSet<>();
        for (SimulatedHost host : fleet.cluster.hosts()) {
            rows.add(Fleet.row(fleet.get(host, "doubles", "/")));
            rows.add(Fleet.row(fleet.query(host, sql, "/")));
        }
        assertThat(rows).hasSize(1);
    }

    @Test
    void aHostReadsItsOwnWrites() {
        Fleet fleet = Fleet.of(Fleet.zoned(8, 2));
        for (int i = 0; i < 100; i++) {
            fleet.change(fleet.host(3));
            assertThat(Fleet.row(fleet.totals(fleet.host(3)))).isEqualTo(Fleet.truth(fleet.cluster.hosts()));
        }
    }

    @Test
    void anAnswerAgesWhileItsHostHearsNobody() {
        Fleet fleet = Fleet.of(Fleet.flat(4));
        assertThat(fleet.totals(fleet.host(2)).ageMillis()).isLessThan(1_000);
        fleet.cluster.links().partition(fleet.host(2)::equals);
        fleet.cluster.runFor(2_000);
        assertThat(fleet.totals(fleet.host(2)).ageMillis()).isGreaterThanOrEqualTo(2_000);
    }

    @Test
    void theSameSeedGivesTheSameRun() {
        Supplier<List<Long>> run = () -> {
            Fleet fleet = new Fleet(new SimulatedCluster(9));
            fleet.cluster.links().loss(0.1).jitter(5);
            fleet.start(Fleet.deep(20)).host(4).crash();
            churn(fleet, 10);
            return fleet.cluster.hosts().stream().map(SimulatedHost::bytesSent).toList();
        };
        assertThat(run.get()).isEqualTo(run.get());
    }

    public static void churn(Fleet fleet, int seconds) {
        Random random = new Random(seconds);
        for (SimulatedHost host : fleet.cluster.running()) {
            long phase = fleet.cluster.now() + random.nextInt(1_000);
            for (int second = 0; second < seconds; second++) {
                fleet.cluster.at(phase + second * 1_000L, () -> fleet.change(host));
            }
        }
        fleet.cluster.runFor(seconds * 1_000L);
    }
}
