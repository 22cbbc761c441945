package dev.orrery.sim.elect;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * Several runs of one election on one kind of graph.
 *
 * @param meanLeaders for each round, from 0
 * @param settledRounds of the runs that settled, in order: those in which every node named the best one from that
 *     round on, and at least through the last tenth of the run
 */
public record Curve(String setting, int runs, double[] meanLeaders, List<Integer> settledRounds) {
    static Curve of(String setting, List<List<RoundFigures>> runs) {
        int rounds = runs.get(0).size();
        double[] mean = IntStream.range(0, rounds)
                .mapToDouble(round -> runs.stream()
                        .mapToInt(run -> run.get(round).leaders())
                        .average()
                        .orElseThrow())
                .toArray();
        List<Integer> settled = runs.stream()
                .map(run -> IntStream.range(0, rounds)
                                .filter(round -> run.get(round).wrong() > 0)
                                .reduce(-1, Math::max)
                        + 1)
                .filter(round -> round <= lastTenth(rounds))
                .sorted()
                .toList();
        return new Curve(setting, runs.size(), mean, settled);
    }

    private static int lastTenth(int rounds) {
        return rounds - Math.max(1, rounds / 10);
    }

    private DoubleStream ending() {
        return Arrays.stream(meanLeaders).skip(lastTenth(meanLeaders.length));
    }

    /** The mean number of leaders over the last tenth of the rounds. */
    double finalLeaders() {
        return ending().average().orElseThrow();
    }

    boolean keepsChanging() {
        return ending().distinct().count() > 1;
    }

    double meanLeadersUpTo(int rounds) {
        return Arrays.stream(meanLeaders).limit(rounds).average().orElseThrow();
    }

    /** The round by which half of all the runs had settled. */
    OptionalInt medianSettledRound() {
        int middle = (runs - 1) / 2;
        return middle < settledRounds.size() ? OptionalInt.of(settledRounds.get(middle)) : OptionalInt.empty();
    }

    public String describe() {
        String settled = settledRounds.size() + " of " + runs + " runs settle";
        if (medianSettledRound().isPresent()) {
            settled += ", half by round " + medianSettledRound().getAsInt();
        }
        return settledRounds.size() == runs
                ? settled
                : String.format(Locale.ROOT, "%s; %.1f leaders at the end", settled, finalLeaders());
    }
}
