package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.transport.RoundTrips;
import java.util.List;
import org.junit.jupiter.api.Test;

class ZoneTimingTest {
    private final ZoneTiming timing = ZoneTiming.of(NodeConfig.DEFAULT_FAILURE_TIMEOUT_MILLIS);

    @Test
    void theDefaultsGiveTheDocumentedTimesForFindingFailures() {
        assertThat(timing.heartbeatMillis()).isEqualTo(900);
        assertThat(timing.pingRetryMillis()).isEqualTo(141);
        assertThat(timing.suspectMillis()).isEqualTo(400);
        assertThat(timing.evictMillis()).isEqualTo(2_550);
        assertThat(timing.cutOffMillis()).isEqualTo(2_000);
        assertThat(timing.graceMillis()).isEqualTo(1_500);
        assertThat(timing.stallMillis()).isEqualTo(30);
        assertThat(timing.cautionMillis()).isEqualTo(10_000);
        assertThat(timing.rejoinMillis()).isEqualTo(30_000);
        assertThat(timing.settleMillis()).isEqualTo(5_000);
    }

    @Test
    void theDefaultsGiveTheDocumentedTimesForSpreadingChanges() {
        assertThat(timing.gossipMillis()).isEqualTo(12_000);
        assertThat(timing.fastGossipMillis()).isEqualTo(250);
        assertThat(timing.digestMillis(false)).isEqualTo(40);
        assertThat(timing.digestMillis(true)).isEqualTo(4_000);
        assertThat(timing.pushPauseMillis(1, 100)).isEqualTo(25);
        assertThat(List.of(2, 40, 100))
                .map(rows -> timing.pushPauseMillis(2, rows))
                .containsExactly(120L, 200L, 300L);
        assertThat(List.of(1, 10)).map(hosts -> timing.reconnectMillis(hosts)).containsExactly(1_000L, 4_000L);
    }

    @Test
    void aLongerRoundTripDelaysEvictionButNeitherHeartbeatsNorPushes() {
        ZoneTiming satellite = timing.over(700);
        assertThat(satellite.evictMillis()).isEqualTo(3_150);
        assertThat(satellite.heartbeatMillis()).isEqualTo(900);
        assertThat(satellite.pushPauseMillis(2, 100)).isEqualTo(300);
        assertThat(timing.over(2)).isEqualTo(timing);
    }

    @Test
    void everyRuleHoldsForEveryTimeoutAndRoundTrip() {
        assertThatNoException().isThrownBy(() -> {
            for (long timeout = NodeConfig.MIN_FAILURE_TIMEOUT_MILLIS;
                    timeout <= NodeConfig.MAX_FAILURE_TIMEOUT_MILLIS;
                    timeout += 1 + timeout / 1_000) {
                for (long roundTrip = 0; roundTrip <= RoundTrips.MAX_MILLIS; roundTrip += 1 + roundTrip / 100) {
                    new ZoneTiming(roundTrip, timeout);
                }
                new ZoneTiming(RoundTrips.MAX_MILLIS, timeout);
            }
        });
    }

    @Test
    void aTimingThatBreaksARuleIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> ZoneTiming.of(20)).withMessageContaining("retry");
    }
}
