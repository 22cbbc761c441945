package dev.orrery.bench.cluster.chaos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.orrery.api.Coverage;
import dev.orrery.bench.cluster.rig.OrreryApi.Answer;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExpectedStateTest {
    private final ExpectedState expected = new ExpectedState(List.of("/a", "/b"));

    @Test
    void aValueMustLieBetweenTheLastAcknowledgedAndTheLastSent() {
        expected.write(0, value -> {});
        assertThatThrownBy(() -> expected.write(0, value -> {
                    throw new IllegalStateException("the reply was lost");
                }))
                .hasMessage("the reply was lost");

        assertThat(expected.flaw(onlyA(0, 1), expected.floor())).isPresent();
        assertThat(expected.flaw(onlyA(1, 1), expected.floor())).isEmpty();
        assertThat(expected.flaw(onlyA(2, 1), expected.floor())).isEmpty();
        assertThat(expected.flaw(onlyA(3, 1), expected.floor())).isPresent();
    }

    @Test
    void aHostCountedTwiceIsAFlaw() {
        List<Object> row = List.of("/a", 0);
        assertThat(expected.flaw(new Answer(List.of(row, row), new Coverage(2, List.of(), 0)), expected.floor()))
                .isPresent();
        assertThat(expected.flaw(new Answer(List.of(row), new Coverage(2, List.of(), 0)), expected.floor()))
                .isPresent();
    }

    @Test
    void anAbsentHostMustBeReported() {
        assertThat(expected.accountsForAll(onlyA(0, 0))).isFalse();
        assertThat(expected.accountsForAll(onlyA(0, 1))).isTrue();
    }

    @Test
    void anAnswerAtRestCoversExactlyTheLiveHosts() {
        assertThat(expected.flawAtRest(onlyA(0, 1), expected.floor(), List.of(0)))
                .isEmpty();
        assertThat(expected.flawAtRest(onlyA(0, 1), expected.floor(), List.of(1)))
                .isPresent();
        assertThat(expected.flawAtRest(onlyA(0, 0), expected.floor(), List.of(0)))
                .isPresent();
    }

    private static Answer onlyA(int value, int failed) {
        return new Answer(List.of(List.of("/a", value)), new Coverage(1, List.of(), failed));
    }
}
