package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Clock;
import dev.orrery.bench.cluster.rig.Loopback;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs Orrery, Serf and ScaleCube through the same trials, and prints a Markdown table. */
@Command(
        name = "bench/run cluster",
        description = "Measures Orrery beside Serf and ScaleCube, with real processes in network namespaces.",
        showDefaultValues = true,
        sortOptions = false)
public final class ClusterBenchmark implements Callable<Integer> {
    @Parameters(paramLabel = "SCENARIO", description = "What to measure.")
    Set<Scenario> scenarios = EnumSet.allOf(Scenario.class);

    /** ScaleCube is run apart by default, since its JVMs slow the others. */
    @Option(names = "--subjects", split = ",", paramLabel = "NAME", description = "The clusters to run.")
    Set<Contender> subjects = EnumSet.complementOf(EnumSet.of(Contender.SCALECUBE));

    @Mixin
    TrialSettings settings = new TrialSettings();

    @Option(names = "--help", usageHelp = true, description = "Prints this.")
    boolean help;

    private final List<String> arguments;
    private final double startMillis = Clock.millis();

    private ClusterBenchmark(List<String> arguments) {
        this.arguments = arguments;
    }

    public static void main(String[] args) {
        System.exit(new CommandLine(new ClusterBenchmark(List.of(args)))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException {
        if (settings.agents < 2 || settings.agents > Loopback.MAX_HOSTS) {
            System.err.println("--agents must be from 2 to " + Loopback.MAX_HOSTS);
            return CommandLine.ExitCode.USAGE;
        }
        List<Runner> runners = new ArrayList<>();
        for (Contender contender : EnumSet.copyOf(subjects)) {
            progress("starting " + contender.label);
            runners.add(new Runner(contender, arguments));
        }
        try {
            for (Scenario scenario : EnumSet.copyOf(scenarios)) {
                progress(scenario.name());
                run(scenario, runners);
            }
        } finally {
            print(runners);
        }
        for (Runner runner : runners) {
            runner.close();
        }
        progress("done");
        return CommandLine.ExitCode.OK;
    }

    private static void run(Scenario scenario, List<Runner> runners) throws IOException {
        if (scenario.light) {
            runners.forEach(runner -> runner.begin(scenario));
        }
        for (Runner runner : runners) {
            if (!scenario.light) {
                runner.begin(scenario);
            }
            runner.finish();
        }
    }

    private void print(List<Runner> runners) {
        StringJoiner header = row().add(settings.agents + " agents").add("Target");
        runners.forEach(runner -> header.add(runner.contender.label));
        System.out.println(header);
        System.out.println("|---".repeat(runners.size() + 2) + "|");

        for (Figure figure : runners.get(runners.size() - 1).figures.keySet()) {
            StringJoiner row = row().add(figure.label).add(figure.target());
            OptionalDouble bestPeer = runners.stream()
                    .filter(runner -> runner.contender.isPeer())
                    .flatMap(runner -> Stream.ofNullable(runner.figures.get(figure)))
                    .mapToDouble(Double::doubleValue)
                    .min();
            for (Runner runner : runners) {
                Double value = runner.figures.get(figure);
                if (value == null) {
                    row.add("");
                } else if (runner.contender.isPeer() || bestPeer.isEmpty()) {
                    row.add(figure.format(value));
                } else {
                    row.add(figure.judge(value, bestPeer.getAsDouble()));
                }
            }
            System.out.println(row);
        }
    }

    private static StringJoiner row() {
        return new StringJoiner(" | ", "| ", " |");
    }

    private void progress(String step) {
        System.err.printf("%4.0f s  %s%n", (Clock.millis() - startMillis) / 1000, step);
    }
}
