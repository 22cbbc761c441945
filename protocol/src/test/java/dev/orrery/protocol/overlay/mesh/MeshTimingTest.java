package dev.orrery.protocol.overlay.mesh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.orrery.protocol.host.NodeConfig;
import dev.orrery.protocol.transport.RoundTrips;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MeshTimingTest {
    @ParameterizedTest
    @CsvSource({
        "electionPeriod, 500",
        "stableRoute, 1000",
        "heartbeat, 600",
        "pulseGap, 450",
        "repeat, 60",
        "suspect, 1000",
        "probe, 125",
        "drop, 2500",
        "maxLinkRequest, 1000",
        "linkRestart, 1000",
        "stall, 500",
        "longStall, 1800",
        "reconnect, 1500",
        "detour, 30",
        "updateTimeout, 5000",
        "mismatch, 2000",
        "allNeighbors, 500",
        "firstNeighbor, 3000",
        "nameRetry, 5000",
        "leave, 1000",
        "requestPatience, 6000",
        "brokenTreeNews, 300",
        "merge, 20"
    })
    void theDefaultsStayAsReleased(String name, long millis) throws ReflectiveOperationException {
        assertThat(MeshTiming.class
                        .getDeclaredMethod(name + "Millis")
                        .invoke(MeshTiming.of(NodeConfig.DEFAULT_FAILURE_TIMEOUT_MILLIS)))
                .isEqualTo(millis);
    }

    @Test
    void everyRuleHoldsForEveryTimeoutAndRoundTrip() {
        assertThatNoException().isThrownBy(() -> {
            for (long timeout = NodeConfig.MIN_FAILURE_TIMEOUT_MILLIS;
                    timeout <= NodeConfig.MAX_FAILURE_TIMEOUT_MILLIS;
                    timeout += 1 + timeout / 1_000) {
                for (long roundTrip = 0; roundTrip <= RoundTrips.MAX_MILLIS; roundTrip += 1 + roundTrip / 100) {
                    new MeshTiming(roundTrip, timeout);
                }
                new MeshTiming(RoundTrips.MAX_MILLIS, timeout);
            }
        });
    }

    @Test
    void aTimingThatBreaksARuleIsRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> MeshTiming.of(20)).withMessageContaining("retry");
    }
}
