package dev.orrery.protocol.queries;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Staleness;
import dev.orrery.api.Value;
import dev.orrery.protocol.testing.Fleet;
import dev.orrery.sim.cluster.SimulatedHost;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class StalenessTest {
    private static final Staleness FIVE_SECONDS = Staleness.NONE.withTtl(Duration.ofSeconds(5));

    private final Fleet fleet = Fleet.of(Fleet.zoned(6, 2));
    private final SimulatedHost reporter = fleet.host(0);
    private final SimulatedHost reader = fleet.host(1);

    @BeforeEach
    void install() {
        fleet.install(reader, "gauges", "SELECT max(g), max(h) FROM hosts");
    }

    @Test
    void aValueGoesOnceItsReporterStopsRenewingIt() {
        for (int i = 0; i < 3; i++) {
            set(FIVE_SECONDS, 7);
            fleet.cluster.runFor(4_900);
            assertThat(List.of(standing(reader), fresh())).containsOnly(7L);
        }
        fleet.cluster.runFor(200);
        assertThat(standing(reader)).isNull();
        assertThat(fresh()).isNull();
        assertThat(reporter.peek().attributes()).containsOnlyKeys("v");
    }

    @Test
    void eachWriteReplacesTheTimeToLive() {
        set(Staleness.NONE.withTtl(Duration.ofHours(1)), 1);
        fleet.cluster.runFor(100);
        set(FIVE_SECONDS, 1);
        fleet.cluster.runFor(5_100);
        assertThat(fresh()).isNull();

        set(FIVE_SECONDS, 2);
        fleet.cluster.runFor(100);
        set(Staleness.NONE, 2);
        fleet.cluster.runFor(10_000);
        assertThat(fresh()).isEqualTo(2L);
    }

    @Test
    void aValueThatExpiresDuringAPauseIsNotInTheFirstReplyAfterIt() {
        set(Staleness.NONE.withTtl(Duration.ofMillis(500)), 7);
        assertThat(fresh()).isEqualTo(7L);
        reporter.pause();
        fleet.cluster.runFor(600);
        fleet.cluster.at(fleet.cluster.now() + 50, reporter::resume);
        assertThat(fresh()).isNull();
    }

    @Test
    void aJitteringGaugeSendsNothingAndOneOffQueriesSeeEveryValue() {
        Staleness tolerant = FIVE_SECONDS.withTolerance(0.1);
        set(tolerant, 0.5);
        fleet.cluster.runFor(3_000);
        double quiet = fleet.bytesPerSecond(() -> jitter(tolerant));
        assertThat(List.of(standing(reader), standing(reporter))).containsOnly(0.5);
        assertThat(fresh()).isEqualTo(0.59);

        double loud = fleet.bytesPerSecond(() -> jitter(Staleness.NONE));
        assertThat(quiet).isLessThan(1.2 * fleet.idleBytesPerSecond()).isLessThan(loud / 3);
    }

    @Test
    void distanceCountsFromTheValueThatWasLastSpread() {
        assertThat(spread(Staleness.NONE.withTolerance(0.1), 0.5, 0.55, 0.6, 0.65, 0.51, 0.45))
                .containsExactly(0.5, 0.5, 0.6, 0.6, 0.6, 0.45);
        assertThat(spread(Staleness.NONE.withTolerancePercent(10), -200, -219, -220, -199, "down", 1))
                .containsExactly(-200L, -200L, -220L, -220L, "down", 1L);
        long huge = 1L << 62;
        assertThat(spread(Staleness.NONE.withTolerance(2), huge, huge + 1, huge + 2, -huge - 2, null))
                .containsExactly(huge, huge, huge + 2, -huge - 2, null);
    }

    @Test
    void valuesThatAreSetTogetherSpreadTogether() {
        Staleness tolerant = Staleness.NONE.withTolerance(10);
        reporter.node().set(Map.of("g", Value.of(1), "h", Value.of(1)), tolerant);
        reporter.node().set(Map.of("g", Value.of(2), "h", Value.of(50)), tolerant);
        assertThat(Fleet.row(fleet.get(reporter, "gauges", "/"))).containsExactly(2L, 50L);
    }

    @Test
    void settingsOutOfRangeAreRefused() {
        for (Duration ttl : List.of(Duration.ZERO, Duration.ofSeconds(-1), Duration.ofSeconds(Long.MAX_VALUE))) {
            assertThatThrownBy(() -> Staleness.NONE.withTtl(ttl)).hasMessageContaining("from 1 ms to 365 days");
        }
        for (double tolerance : List.of(-1.0, Double.NaN, Double.POSITIVE_INFINITY)) {
            assertThatThrownBy(() -> Staleness.NONE.withTolerance(tolerance)).hasMessageContaining("tolerance");
            assertThatThrownBy(() -> Staleness.NONE.withTolerancePercent(tolerance))
                    .hasMessageContaining("tolerance");
        }
    }

    private void jitter(Staleness staleness) {
        for (int i = 0; i < 300; i++) {
            set(staleness, i % 2 == 0 ? 0.41 : 0.59);
            fleet.cluster.runFor(100);
        }
    }

    /** What another host's standing answer is after each write. */
    private List<Object> spread(Staleness staleness, Object... values) {
        List<Object> seen = new ArrayList<>();
        for (Object value : values) {
            set(staleness, value);
            fleet.cluster.runFor(1_000);
            seen.add(standing(reader));
        }
        return seen;
    }

    private void set(Staleness staleness, Object value) {
        reporter.node().set(Map.of("g", Value.of(value)), staleness);
    }

    private Object standing(SimulatedHost at) {
        return Fleet.row(fleet.get(at, "gauges", "/")).get(0);
    }

    private Object fresh() {
        return Fleet.row(fleet.query(reader, "SELECT max(g) FROM hosts", "/")).get(0);
    }
}
