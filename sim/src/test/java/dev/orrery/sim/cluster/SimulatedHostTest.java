package dev.orrery.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.orrery.protocol.testing.Fleet;
import org.junit.jupiter.api.Test;

class SimulatedHostTest {
    private final Fleet fleet = Fleet.of(Fleet.flat(2));
    private final SimulatedCluster cluster = fleet.cluster;
    private final SimulatedHost asker = fleet.host(0);
    private final SimulatedHost other = fleet.host(1);

    @Test
    void anInstallWaitsForASlowDisk() {
        assertThat(millisOf(() -> fleet.install(asker, "a", Fleet.TOTALS_SQL))).isLessThan(50);
        other.diskMillis(400);
        assertThat(millisOf(() -> fleet.install(asker, "b", Fleet.TOTALS_SQL))).isBetween(400L, 900L);
    }

    @Test
    void aReplyLeavesOnlyOnceItsPacketsArePaidFor() {
        assertThat(millisToAsk("count(*)")).isLessThan(10);
        other.cpuCost(new CpuCost(10_000, 0, 0));
        assertThat(millisToAsk("count(*)")).isBetween(20L, 100L);
    }

    @Test
    void aChangeLeavesOnlyOnceItsTurnIsPaidFor() {
        fleet.change(other);
        assertThat(fleet.settle(1_000)).isLessThan(10);
        cluster.runFor(2_000);
        fleet.change(other.cpuCost(new CpuCost(0, 0, 30_000)));
        assertThat(fleet.settle(1_000)).isBetween(30L, 150L);
    }

    @Test
    void bytesCostTime() {
        other.set("text", "x".repeat(20_000)).cpuCost(new CpuCost(0, 5_000, 0));
        assertThat(millisToAsk("count(*)")).isLessThan(10);
        assertThat(millisToAsk("text")).isBetween(100L, 200L);
    }

    @Test
    void packetsWaitForThoseBeforeThem() {
        other.cpuCost(new CpuCost(1_000, 0, 0));
        for (int i = 0; i < 100; i++) {
            other.receive(asker.address(), new byte[1]);
        }
        assertThat(millisToAsk("count(*)")).isBetween(100L, 130L);
    }

    private long millisToAsk(String column) {
        return millisOf(() -> assertThat(fleet.query(asker, "SELECT " + column + " FROM hosts", "/")
                        .hosts())
                .isEqualTo(2));
    }

    private long millisOf(Runnable action) {
        long start = cluster.now();
        action.run();
        return cluster.now() - start;
    }
}
