package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReachabilityTest {
    @ParameterizedTest
    @CsvSource({"2, 1, 0", "2, 1, 1", "3, 3, 2", "12, 1, 5", "12, 3, 0", "12, 3, 4", "12, 3, 11"})
    void aHostThatAdvertisesTheWrongAddressSaysSoUntilThatIsMended(int hosts, int zones, int index) {
        Fleet fleet = Fleet.of(Fleet.zoned(hosts, zones));
        SimulatedHost wrong = fleet.host(index);
        wrong.node().changeAddress(fleet.cluster.freshAddress());

        fleet.cluster.runUntil(() -> !unreachable(fleet).isEmpty(), 20_000);
        assertStays(fleet, List.of(wrong), 60_000);
        assertThat(wrong.log())
                .filteredOn(line -> line.contains("correct --advertise"))
                .hasSize(1);

        wrong.node().changeAddress(wrong.address());
        assertStays(fleet, List.of(), 30_000);
    }

    @Test
    void theVerdictIsLiftedWhenPacketsToTheAddressBeginToArrive() {
        Fleet fleet = Fleet.of(Fleet.flat(4));
        SimulatedHost host = fleet.host(2);
        SimulatedHost forwarder = fleet.cluster.add("/router").joinThrough(List.of());
        host.node().changeAddress(forwarder.start().crash().address());
        assertThat(fleet.cluster.runUntil(() -> !unreachable(fleet).isEmpty(), 20_000))
                .isTrue();

        fleet.cluster.tap((from, to, packet) -> {
            if (to.equals(forwarder)) {
                host.later(1, () -> host.receive(from.address(), packet));
            }
        });
        fleet.cluster.runUntil(() -> unreachable(fleet).isEmpty(), 10_000);
        assertStays(fleet, List.of(), 30_000);
    }

    @Test
    void aHostWhosePeersHaveAllGoneIsNotCalledUnreachable() {
        Fleet fleet = Fleet.of(Fleet.flat(2));
        fleet.host(1).node().changeAddress(fleet.cluster.freshAddress());
        assertThat(fleet.cluster.runUntil(() -> !unreachable(fleet).isEmpty(), 20_000))
                .isTrue();
        fleet.host(0).crash();
        fleet.cluster.runFor(10_000);
        assertStays(fleet, List.of(), 30_000);
    }

    @Test
    void lossPausesPartitionsAndDeathsGiveNoVerdict() {
        Fleet fleet = Fleet.of(Fleet.zoned(12, 3));
        fleet.cluster.links().loss(0.4);
        assertStays(fleet, List.of(), 60_000);
        fleet.cluster.links().loss(0);
        for (int round = 0; round < 4; round++) {
            fleet.host(3).pause();
            fleet.cluster.links().partition(host -> host.index() % 4 == 1);
            assertStays(fleet, List.of(), 6_000);
            fleet.host(3).resume();
            fleet.cluster.links().heal();
            assertStays(fleet, List.of(), 2_000);
        }
        IntStream.range(1, 12).forEach(index -> {
            fleet.host(index).crash();
            assertStays(fleet, List.of(), 2_500);
        });
    }

    private static void assertStays(Fleet fleet, List<SimulatedHost> expected, long millis) {
        fleet.cluster.runUntil(() -> !unreachable(fleet).equals(expected), millis);
        assertThat(unreachable(fleet)).as("at " + fleet.cluster.now() + " ms").isEqualTo(expected);
    }

    private static List<SimulatedHost> unreachable(Fleet fleet) {
        return fleet.cluster.running().stream()
                .filter(host -> host.peek().unreachableReason().isPresent())
                .toList();
    }
}
