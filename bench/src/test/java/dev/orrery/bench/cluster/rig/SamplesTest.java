package dev.orrery.bench.cluster.rig;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SamplesTest {
    @Test
    void aPercentileIsTheSmallestValueThatCoversItsShare() {
        Samples samples = new Samples();
        for (int value = 150; value >= 1; value--) {
            samples.add(value);
        }
        assertThat(samples.percentile(0)).isEqualTo(1);
        assertThat(samples.percentile(50)).isEqualTo(75);
        assertThat(samples.percentile(99)).isEqualTo(149);
        assertThat(samples.percentile(100)).isEqualTo(150);
    }
}
