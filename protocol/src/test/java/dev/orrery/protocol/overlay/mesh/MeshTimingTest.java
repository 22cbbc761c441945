package dev.orrery.protocol.overlay.mesh;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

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
        "failureTimeout, 2500",
        "maxRoundTrip, 10000",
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
        "hopMargin, 20"
    })
    void theDefaultsStayAsReleased(String name, long millis) throws ReflectiveOperationException {
        assertThat(MeshTiming.class.getDeclaredMethod(name + "Millis").invoke(MeshTiming.DEFAULT))
                .isEqualTo(millis);
    }

    @ParameterizedTest
    @CsvSource({"0, 2500, takes time", "400, 2500, is repeated", "50, 1500, retries", "100, 5000, last attempt"})
    void aTimingThatBreaksARuleIsRefused(long roundTripMillis, long failureTimeoutMillis, String rule) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new MeshTiming(roundTripMillis, failureTimeoutMillis))
                .withMessageContaining(rule);
    }
}
