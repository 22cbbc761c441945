package dev.orrery.fields;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RoundTest {
    private static final Sensor<Boolean> FLAG = new Sensor<>("flag", false);

    private static int count(Round round, String name) {
        return round.repeat(name, 0, count -> count + 1);
    }

    private static double degree(Round round, String name) {
        return round.neighbors(name, 1).size();
    }

    @Test
    void stateLastsFromRoundToRound() {
        assertThat(new Line<>(round -> count(round, "rounds")).after(3)).containsExactly(3);
    }

    @Test
    void neighboursShowTheirIdsValuesAndLinks() {
        Line<List<Neighbor<Long>>> line = new Line<>(
                round -> {
                    List<Neighbor<Long>> all = new ArrayList<>();
                    round.neighbors("tens", 10 * Line.number(round)).forEach(all::add);
                    return all;
                },
                2,
                5);
        assertThat(line.step().get(1)).isEmpty();
        assertThat(line.step().get(1))
                .containsExactly(new Neighbor<>(NodeId.of(0), 0L, 2, 1), new Neighbor<>(NodeId.of(2), 20L, 5, 1));
    }

    @Test
    void aBranchHidesNeighboursOnTheOtherArm() {
        Line<Double> line = new Line<>(
                round -> round.branch(
                        "side", Line.number(round) < 2, () -> degree(round, "n"), () -> degree(round, "n")),
                1,
                1,
                1,
                1);
        assertThat(line.after(2)).containsExactly(1.0, 1.0, 1.0, 2.0, 1.0);
    }

    @Test
    void aNodeThatChangesArmsStartsAfresh() {
        Line<Integer> line =
                new Line<>(round -> round.branch("side", round.sense(FLAG), () -> 0, () -> count(round, "n")));
        assertThat(line.after(3)).containsExactly(3);
        assertThat(line.set(0, FLAG, true).step()).containsExactly(0);
        assertThat(line.set(0, FLAG, false).step()).containsExactly(1);
    }

    @Test
    void aPartitionGroupsByKeyAndForgetsWhenTheKeyChanges() {
        Line<Double> line = new Line<>(
                round -> round.partition(
                        "group", round.sense(FLAG), () -> 10 * count(round, "age") + degree(round, "n")),
                1,
                1);
        assertThat(line.after(2)).containsExactly(21.0, 22.0, 21.0);
        line.set(2, FLAG, true);
        assertThat(line.after(2)).containsExactly(41.0, 41.0, 20.0);
    }

    @Test
    void aPlainIfAlignsOnlyTheNodesThatReachTheName() {
        Line<Double> line = new Line<>(
                round -> (Line.number(round) == 0 ? 0 : 10 * degree(round, "some")) + degree(round, "all"), 1, 1);
        assertThat(line.after(2)).containsExactly(1.0, 12.0, 11.0);
    }

    @Test
    void aFieldReadInsideABranchShrinksToThatBranch() {
        Line<Integer> line = new Line<>(
                round -> {
                    Field<Integer> all = round.neighbors("all", 1);
                    return round.branch("side", Line.number(round) == 0, all::size, all::size);
                },
                1,
                1);
        assertThat(line.after(2)).containsExactly(0, 1, 1);
    }

    @Test
    void aNameUsedTwiceIsExplained() {
        Line<Integer> line = new Line<>(round -> round.scope("outer", () -> count(round, "n") + count(round, "n")));
        assertThatThrownBy(line::step)
                .isInstanceOf(AlignmentException.class)
                .hasMessageContaining("\"outer/n\" is used twice");
    }

    @Test
    void oneNameForTwoPiecesOfCodeIsExplained() {
        Line<Object> line = new Line<>(round -> round.sense(FLAG)
                ? round.<String>share("x", "", (own, others) -> "text")
                : round.<Integer>share("x", 0, (own, others) -> 1));
        line.step();
        assertThatThrownBy(line.set(0, FLAG, true)::step)
                .isInstanceOf(AlignmentException.class)
                .hasMessageContaining("\"x\" names two different pieces of code")
                .hasMessageContaining("round.branch");
    }

    @Test
    void aFieldThatLeavesItsBranchOrRoundIsExplained() {
        Line<Integer> leavesBranch = new Line<>(
                round -> round.partition("p", 1, () -> round.neighbors("n", 1)).size());
        assertThatThrownBy(leavesBranch::step).hasMessageContaining("\"p/n\" is read outside the branch");
        Field<Integer> kept =
                new Line<>(round -> round.neighbors("n", 1)).step().get(0);
        assertThatThrownBy(kept::size).hasMessageContaining("outside the round");
    }

    @Test
    void namesThatNeverStopChangingAreRefused() {
        Line<Integer> line = new Line<>(round -> count(round, "name " + count(round, "rounds")));
        assertThatThrownBy(() -> line.after(SlotLayout.MAX_SITES)).hasMessageContaining("round.partition");
    }

    @Test
    void aRoundThatThrowsLeavesTheDeviceAsItWas() {
        Line<Integer> line = new Line<>(round -> count(round, "n") / (round.sense(FLAG) ? 0 : 1));
        line.after(2);
        assertThatThrownBy(line.set(0, FLAG, true)::step).isInstanceOf(ArithmeticException.class);
        assertThat(line.set(0, FLAG, false).step()).containsExactly(3);
    }

    @Test
    void onlyWhatNeighboursSeeIsNews() {
        Engine<Integer> engine = new Engine<>(
                round -> count(round, "private")
                        + round.neighbors("public", round.sense(FLAG)).size(),
                Duration.ofSeconds(1));
        Device<Integer> device = engine.device(NodeId.of("a"));
        device.run(new Inbox(), 0);
        Export first = device.export();
        device.run(new Inbox(), 1);
        assertThat(engine.isNews(first, device.export())).isFalse();
        device.set(FLAG, true);
        device.react(new Inbox(), 1.1);
        assertThat(engine.isNews(first, device.export())).isTrue();
    }
}
