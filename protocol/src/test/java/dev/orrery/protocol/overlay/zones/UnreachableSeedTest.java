package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedCluster;
import dev.orrery.sim.cluster.SimulatedHost;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnreachableSeedTest {
    /** It answers pings, so it is never evicted. Unless it joins, nobody issues its zone's row again. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anIssuerThatRestartsWipedJoinsThroughThoseThatPingIt(boolean seedResolves) {
        Fleet fleet = new Fleet(new SimulatedCluster(1)).start(Fleet.zoned(8, 2));
        fleet.cluster.runFor(30_000);
        SimulatedHost issuer = fleet.issuerOf("/z0");
        SimulatedHost seed = fleet.in("/z1").get(1).crash();
        fleet.settle(5_000);

        issuer.crash().wipeDisk();
        issuer.joinThrough(List.of(seed.address())).start();
        if (!seedResolves) {
            issuer.node().seeds(List.of());
        }
        fleet.in("/z0").forEach(fleet::change);

        fleet.settle(5_000);
        assertThat(issuer.peek().joined()).isTrue();
    }
}
