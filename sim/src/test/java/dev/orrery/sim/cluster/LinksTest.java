package dev.orrery.sim.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinksTest {
    private final SimulatedCluster cluster = new SimulatedCluster(1);
    private final Links links = cluster.links();
    private final SimulatedHost a = cluster.add("/a");
    private final SimulatedHost b = cluster.add("/b");
    private final SplittableRandom random = new SplittableRandom(1);

    @Test
    void aBottleneckSendsAtItsRateAndDropsWhatWouldWaitTooLong() {
        Bottleneck link = new Bottleneck(80_000, 250);
        links.bottlenecks((from, to) -> from == a ? link : null);
        assertThat(Stream.generate(() -> links.departure(a, b, 1_000, 0)).limit(4))
                .containsExactly(100L, 200L, 300L, Bottleneck.DROPPED);
        assertThat(links.departure(b, a, 1_000, 0)).isZero();
        assertThat(links.departure(a, b, 1_000, 5_000)).isEqualTo(5_100);
        assertThat(List.of(link.offeredBytes(), link.droppedBytes())).containsExactly(5_000L, 1_000L);
    }

    @Test
    void onlyALongWaitOrADropCountsAsCongestion() {
        Bottleneck link = new Bottleneck(80_000, 5_000);
        links.bottlenecks((from, to) -> link);
        links.departure(a, b, 1_000, 10);
        assertThat(links.congestedUntil()).isZero();
        links.departure(a, b, 9_000, 10);
        assertThat(links.congestedUntil()).isEqualTo(1_010);
    }

    @Test
    void aPathDropsOnlyThePacketsAboveItsMtu() {
        links.pathMtu((from, to) -> from == a ? 576 : 1_500);
        assertThat(links.departure(a, b, 576, 7)).isEqualTo(7);
        assertThat(links.departure(a, b, 577, 7)).isEqualTo(Bottleneck.DROPPED);
        assertThat(links.departure(b, a, 577, 7)).isEqualTo(7);
        assertThat(links.isReliable()).isFalse();
        assertThat(links.pathMtu(null).isReliable()).isTrue();
    }

    @Test
    void orderedJitterVariesTheDelayOverItsRangeAndReordersNothing() {
        links.orderedJitter(50);
        assertThat(LongStream.range(0, 20_000).map(now -> links.arrival(a, b, now, random)))
                .isSorted();
        assertThat(LongStream.range(0, 20_000).map(now -> links.arrival(a, b, now, random) - now))
                .allMatch(delay -> delay >= 1 && delay <= 51)
                .contains(1L, 51L);
    }

    @ParameterizedTest
    @CsvSource({"0.1,200", "0.02,20", "0.5,3"})
    void burstsOfLossHaveTheShareAndLengthThatWereAskedFor(double share, int meanMillis) {
        links.burstLoss(share, meanMillis);
        int millis = 2_000_000;
        double lost = 0;
        int bursts = 0;
        boolean wasLost = false;
        for (int now = 0; now < millis; now++) {
            boolean isLost = links.copies(a, b, now, random) == 0;
            lost += isLost ? 1 : 0;
            bursts += isLost && !wasLost ? 1 : 0;
            wasLost = isLost;
        }
        assertThat(lost / millis).isCloseTo(share, withinPercentage(12));
        assertThat(lost / bursts).isCloseTo(meanMillis, withinPercentage(12));
    }

    @Test
    void eachDirectionHasBurstsOfItsOwn() {
        links.burstLoss(0.2, 100);
        assertThat(LongStream.range(0, 10_000))
                .anyMatch(now -> links.copies(a, b, now, random) != links.copies(b, a, now, random));
    }

    @Test
    void modelsThatMakeNoSenseAreRefused() {
        assertThatThrownBy(() -> links.burstLoss(1, 100)).hasMessageContaining("below 1");
        assertThatThrownBy(() -> links.burstLoss(0.1, 0)).hasMessageContaining("at least 1 ms");
        assertThatThrownBy(() -> new Bottleneck(0, 100)).hasMessageContaining("rate");
    }
}
