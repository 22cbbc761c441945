package dev.orrery.fields;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** States too particular for random scrambling to find. */
class PulseTest {
    private static Pulse.Beat beat(long leader, long count) {
        return new Pulse.Beat(new Candidate(0, NodeId.of(leader)), count);
    }

    private static Pulse.State following(Pulse.Beat beat, int hops, double silentSeconds, Retirements retired) {
        return new Pulse.State(new Pulse.Message(beat, hops, Optional.empty()), silentSeconds, 0, retired);
    }

    /** Runs a ring from the given states, and returns the last round in which some node did not name node 0. */
    private static int lastWrongRound(int size, int rounds, IntFunction<Pulse.State> states) {
        Engine<NodeId> engine = new Engine<>(round -> Election.pulse().leader(round, "e"), Duration.ofSeconds(1));
        List<Device<NodeId>> ring = IntStream.range(0, size)
                .mapToObj(node -> engine.device(NodeId.of(node)))
                .toList();
        for (int node = 0; node < size; node++) {
            Pulse.State state = states.apply(node);
            ring.get(node).run(new Inbox(), 0);
            ring.get(node).corrupt(value -> value instanceof Pulse.State ? state : state.message());
        }
        int lastWrong = 0;
        for (int round = 1; round <= rounds; round++) {
            List<Export> sent = ring.stream().map(Device::export).toList();
            for (int node = 0; node < size; node++) {
                Inbox inbox = new Inbox()
                        .add(sent.get((node + 1) % size), 1, 1)
                        .add(sent.get((node + size - 1) % size), 1, 1);
                lastWrong = ring.get(node).run(inbox, round).number() == 0 ? lastWrong : round;
            }
        }
        return lastWrong;
    }

    @Test
    void moreGhostsThanANodeCanRememberCannotCircleARingForEver() {
        int ghosts = 50;
        int gap = 10;
        // Each ghost is a short train that can only go one way, because the nodes behind it have retired it.
        int lastWrong = lastWrongRound(ghosts * gap, 4000, node -> {
            Pulse.Beat ghost = beat(-1 - node / gap, 5);
            int place = node % gap;
            return place < 6
                    ? following(beat(node, 0), 0, 0, Retirements.NONE.plus(ghost))
                    : following(ghost, place, gap - 1 - place, Retirements.NONE);
        });
        assertThat(lastWrong).isBetween(ghosts * gap, 3500);
    }

    @Test
    void aLivingLeaderStepsPastRetirementsHoweverHigh() {
        for (long count : new long[] {1000, (1L << 32) - 1, Long.MAX_VALUE - 1, Long.MAX_VALUE}) {
            int lastWrong = lastWrongRound(
                    12,
                    100,
                    node -> node % 6 == 3
                            ? following(beat(node, 0), 0, 0, Retirements.NONE.plus(beat(0, count)))
                            : following(beat(0, count - 500), 1, 0, Retirements.NONE));
            assertThat(lastWrong).as("count %d", count).isLessThan(30);
        }
    }

    @Test
    void aLeaderWhoseCountRunsIntoAnOldRetirementIsNotGivenUp() {
        Pulse.Message leading = new Pulse.Message(beat(0, -20), 0, Optional.empty());
        int lastWrong = lastWrongRound(
                6,
                100,
                node -> node == 0
                        ? new Pulse.State(leading, 0, -20, Retirements.NONE)
                        : following(
                                beat(0, -20),
                                Math.min(node, 6 - node),
                                0,
                                node == 1 ? Retirements.NONE.plus(beat(0, 10)) : Retirements.NONE));
        assertThat(lastWrong).isZero();
    }

    @Test
    void retirementsStayWithinTheirBound() {
        Retirements retired = Retirements.NONE;
        for (int ghost = 0; ghost < 100_000; ghost++) {
            retired = retired.plus(beat(ghost, 1));
            assertThat(retired.recent().size() + retired.older().size()).isLessThanOrEqualTo(32);
        }
        assertThat(retired.covering(beat(99_992, 0))).isEqualTo(beat(99_992, 1));
        assertThat(retired.covering(beat(65_535, 1))).isNotNull();
        assertThat(retired.covering(beat(99_999, 2))).isNull();
    }
}
