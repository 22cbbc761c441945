package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.services.StoredState;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MassFailureTest {
    /**
     * Above 64 hosts the zone is split into ranges, so issuers die at two levels at once. A survivor that no row names misses
     * the pushes, and catches up by gossip.
     */
    @ParameterizedTest
    @CsvSource({"4, 50", "30, 70", "4, 100", "100, 100"})
    void hostsThatCrashTogetherLeaveOtherZonesCountsInAboutFiveSeconds(int staying, int crashing) {
        for (int seed = 0; seed < 5; seed++) {
            SimulatedCluster cluster = new SimulatedCluster(seed);
            List<SimulatedHost> core = Stream.of("/core/h0", "/core/h1", "/core/h2")
                    .map(cluster::add)
                    .toList();
            for (int i = 0; i < staying + crashing; i++) {
                cluster.add("/pods/p" + seed + "-" + i);
            }
            cluster.startConverged(StoredState.EMPTY, host -> false);
            cluster.runFor(5_000);
            cluster.hosts().stream().skip(3 + staying).forEach(SimulatedHost::crash);
            cluster.runFor(5_500);
            assertThat(core)
                    .as("seed %d", seed)
                    .allMatch(host -> host.peek().headcount().alive() == 3 + staying);
            cluster.runFor(3_000);
            assertThat(cluster.running())
                    .as("seed %d", seed)
                    .map(host -> host.peek().headcount())
                    .allMatch(count -> count.alive() == 3 + staying && count.failed() == crashing);
        }
    }
}
