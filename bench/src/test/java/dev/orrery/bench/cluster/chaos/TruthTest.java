package dev.orrery.bench.cluster.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Coverage;
import dev.orrery.bench.cluster.rig.OrreryApi.Answer;
import java.util.List;
import org.junit.jupiter.api.Test;

class TruthTest {
    private final Truth truth = new Truth(List.of("/a", "/b"));

    @Test
    void aValueMustLieBetweenTheLastAcknowledgedAndTheLastSent() {
        truth.write(0, value -> {});
        assertThatThrownBy(() -> truth.write(0, value -> {
                    throw new IllegalStateException("the reply was lost");
                }))
                .hasMessage("the reply was lost");

        assertThat(truth.flaw(onlyA(0, 1), truth.floor())).isPresent();
        assertThat(truth.flaw(onlyA(1, 1), truth.floor())).isEmpty();
        assertThat(truth.flaw(onlyA(2, 1), truth.floor())).isEmpty();
        assertThat(truth.flaw(onlyA(3, 1), truth.floor())).isPresent();
    }

    @Test
    void aHostCountedTwiceIsAFlaw() {
        List<Object> row = List.of("/a", 0);
        assertThat(truth.flaw(new Answer(List.of(row, row), new Coverage(2, List.of(), 0)), truth.floor()))
                .isPresent();
        assertThat(truth.flaw(new Answer(List.of(row), new Coverage(2, List.of(), 0)), truth.floor()))
                .isPresent();
    }

    @Test
    void anAbsentHostMustBeReported() {
        assertThat(truth.accountsForAll(onlyA(0, 0))).isFalse();
        assertThat(truth.accountsForAll(onlyA(0, 1))).isTrue();
    }

    @Test
    void anAnswerAtRestCoversExactlyTheLiveHosts() {
        assertThat(truth.flawAtRest(onlyA(0, 1), truth.floor(), List.of(0))).isEmpty();
        assertThat(truth.flawAtRest(onlyA(0, 1), truth.floor(), List.of(1))).isPresent();
        assertThat(truth.flawAtRest(onlyA(0, 0), truth.floor(), List.of(0))).isPresent();
    }

    private static Answer onlyA(int value, int failed) {
        return new Answer(List.of(List.of("/a", value)), new Coverage(1, List.of(), failed));
    }
}
