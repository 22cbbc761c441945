package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HealedPartitionTest {
    /** Each of these ends after the evictions, and before the transport would give up their pushes. */
    @ParameterizedTest
    @ValueSource(ints = {4_500, 6_000})
    void noHostBelievesThatThoseOnItsOwnSideHaveFailed(int partitionMillis) {
        Fleet fleet = Fleet.of(Fleet.flat(12));
        fleet.install(fleet.host(0), "near", "SELECT count(*) FROM hosts WHERE near");
        List<SimulatedHost> near = fleet.cluster.hosts().subList(0, 6);
        near.forEach(host -> host.set("near", true));
        fleet.cluster.runFor(3_000);
        fleet.cluster.links().partition(near::contains);
        fleet.cluster.runFor(partitionMillis);

        fleet.cluster.links().heal();

        for (int millis = 0; millis < 2_000; millis++) {
            fleet.cluster.runFor(1);
            for (SimulatedHost host : near) {
                assertThat(Fleet.row(host.peek().peek("near", "/").orElseThrow().answer()))
                        .as("%s after %d ms", host, millis)
                        .containsExactly(6L);
            }
        }
        fleet.settle(5_000);
    }
}
