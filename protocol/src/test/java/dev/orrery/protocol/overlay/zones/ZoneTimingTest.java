package dev.orrery.protocol.overlay.zones;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.List;
import org.junit.jupiter.api.Test;

class ZoneTimingTest {
    private final ZoneTiming timing = ZoneTiming.DEFAULT;

    @Test
    void theDefaultsGiveTheDocumentedTimesForFindingFailures() {
        assertThat(timing.heartbeatMillis()).isEqualTo(900);
        assertThat(timing.pingRetryMillis()).isEqualTo(140);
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
    void aLongerRoundTripNeedsALongerFailureTimeout() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new ZoneTiming(400, 3_000))
                .withMessageContaining("do not fit");
        assertThat(new ZoneTiming(400, 12_000).evictMillis()).isEqualTo(4 * timing.evictMillis());
    }
}
