package dev.orrery.protocol.services;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServiceTimingTest {
    @Test
    void theDefaultsAreThoseThatTheDocsState() {
        assertThat(waits(new ServiceTiming(3_000, 0)))
                .containsExactly(25L, 250L, 400L, 1_000L, 2_000L, 3_000L, 5_000L, 8_000L, 10_000L, 15_000L);
    }

    @ParameterizedTest
    @CsvSource({"300, 0", "300, 700", "3000, 100", "3000, 1000", "600000, 2"})
    void noAttemptIsRepeatedWithinARoundTripAndSeveralFitEachDeadline(long failureTimeoutMillis, long roundTripMillis) {
        ServiceTiming timing = new ServiceTiming(failureTimeoutMillis, roundTripMillis);

        assertThat(timing.pollMillis()).isGreaterThan(roundTripMillis).isLessThan(timing.replyMillis() / 2);
        assertThat(timing.repeatMillis()).isGreaterThan(timing.pollMillis());
        assertThat(2 * timing.heartbeatMillis(100)).isGreaterThan(roundTripMillis + 100);
        // A leader is missed for five periods, and its successor needs four round trips to grant a lock.
        assertThat(timing.quorumMillis()).isGreaterThan(5 * timing.heartbeatMillis(0) + 4 * roundTripMillis);
    }

    @Test
    void onlyTheWaitsForAnEvictionOrForGossipGrowWithTheFailureTimeout() {
        ServiceTiming patient = new ServiceTiming(30_000, 0);

        assertThat(waits(patient))
                .containsExactly(25L, 250L, 400L, 1_000L, 2_000L, 3_000L, 5_000L, 8_000L, 100_000L, 150_000L);
        assertThat(patient.heartbeatMillis(0)).isEqualTo(250);
    }

    @Test
    void noDeadlineShrinksWithTheFailureTimeout() {
        assertThat(waits(new ServiceTiming(1_000, 0)))
                .containsExactly(8L, 83L, 132L, 1_000L, 2_000L, 3_000L, 5_000L, 8_000L, 10_000L, 15_000L);
    }

    @Test
    void pausesGrowWithTheSilenceUpToALimit() {
        assertThat(List.of(0L, 1_000L, 5_000L, 60_000L))
                .map(silence -> ServiceTiming.backOffMillis(250, silence))
                .containsExactly(250L, 250L, 1_000L, 2_000L);
    }

    private static List<Long> waits(ServiceTiming timing) {
        return List.of(
                timing.stepMillis(),
                timing.pollMillis(),
                timing.detourMillis(),
                timing.repeatMillis(),
                timing.replyMillis(),
                timing.spreadMillis(),
                timing.quorumMillis(),
                timing.storeMillis(),
                timing.gossipMillis(),
                timing.failoverMillis());
    }
}
