package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Clock;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;

/** Takes several clusters through the same scenarios, and prints a Markdown table with a column for each. */
final class Comparison {
    private final List<Runner> runners = new ArrayList<>();
    private final double startMillis = Clock.millis();

    private Comparison() {}

    static void run(Collection<Contender> subjects, Collection<Scenario> scenarios, TrialSettings settings)
            throws IOException {
        Comparison comparison = new Comparison();
        for (Contender contender : subjects) {
            comparison.progress("starting " + contender.label);
            comparison.runners.add(new Runner(contender, settings.toArguments()));
        }
        try {
            for (Scenario scenario : scenarios) {
                comparison.run(scenario);
            }
        } finally {
            comparison.print(settings.agents + " agents");
        }
        for (Runner runner : comparison.runners) {
            runner.close();
        }
        comparison.progress("done");
    }

    private void run(Scenario scenario) throws IOException {
        progress(scenario.name());
        List<Runner> taking = runners.stream()
                .filter(runner -> runner.contender.runs(scenario))
                .toList();
        if (scenario.light) {
            taking.forEach(runner -> runner.begin(scenario));
        }
        for (Runner runner : taking) {
            if (!scenario.light) {
                runner.begin(scenario);
            }
            runner.finish();
        }
    }

    private void print(String title) {
        StringJoiner header = row().add(title).add("Target");
        Set<Figure> measured = EnumSet.noneOf(Figure.class);
        for (Runner runner : runners) {
            header.add(runner.contender.label);
            measured.addAll(runner.figures.keySet());
        }
        System.out.println(header);
        System.out.println("|---".repeat(runners.size() + 2) + "|");
        measured.forEach(this::print);
    }

    private void print(Figure figure) {
        Optional<Target.Best> best = runners.stream()
                .filter(runner -> runner.contender.isPeer())
                .flatMap(runner -> Stream.ofNullable(runner.figures.get(figure))
                        .map(value -> new Target.Best(runner.contender, value)))
                .min(Comparator.comparingDouble(Target.Best::value));
        StringJoiner row = row().add(figure.label).add(figure.target.describe(best));
        for (Runner runner : runners) {
            Double value = runner.figures.get(figure);
            if (value == null) {
                row.add("");
            } else {
                row.add(runner.contender.isPeer() ? figure.target.format(value) : figure.target.judge(value, best));
            }
        }
        System.out.println(row);
    }

    private static StringJoiner row() {
        return new StringJoiner(" | ", "| ", " |");
    }

    private void progress(String step) {
        System.err.printf("%4.0f s  %s%n", (Clock.millis() - startMillis) / 1000, step);
    }
}
