package dev.orrery.bench.coordination;

import dev.orrery.bench.cluster.rig.Loopback;
import dev.orrery.bench.cluster.rig.Namespace;
import dev.orrery.bench.cluster.rig.OrreryFleet;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs one system's trials in a network namespace, and prints a row of Markdown for each figure. */
@Command(name = "bench/run coordination", showDefaultValues = true, sortOptions = false)
public final class CoordinationBenchmark implements Callable<Integer> {
    enum Subject {
        ORRERY,
        SERF
    }

    enum Trial {
        PUBLISH,
        BARRIER,
        LEADER,
        FLOOD
    }

    @Parameters(paramLabel = "SYSTEM", defaultValue = "orrery", description = "orrery or serf.")
    Subject subject = Subject.ORRERY;

    @Option(names = "--agents", description = "Agents in the cluster.")
    int agents = 32;

    @Option(names = "--zones", description = "Zones that Orrery's agents are dealt to.")
    int zones = 4;

    @Option(names = "--grid", paramLabel = "WIDTH", description = "Make Orrery's agents a mesh: a grid this wide.")
    int grid;

    @Option(names = "--trials", split = ",", description = "Which of Orrery's trials to run.")
    List<Trial> trials = List.of(Trial.values());

    @Option(names = "--samples", description = "Times to take of each kind.")
    int samples = 40;

    @Option(names = "--help", usageHelp = true, description = "Prints this.")
    boolean help;

    private final List<String> arguments;

    private CoordinationBenchmark(List<String> arguments) {
        this.arguments = arguments;
    }

    public static void main(String[] args) {
        System.exit(new CommandLine(new CoordinationBenchmark(List.of(args)))
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (agents < 3 || agents > Loopback.MAX_HOSTS || zones < 1 || samples < 1) {
            System.err.println("--agents must be from 3 to " + Loopback.MAX_HOSTS + ", and the other numbers above 0");
            return CommandLine.ExitCode.USAGE;
        }
        if (!Namespace.isInside()) {
            return Namespace.command(CoordinationBenchmark.class, arguments)
                    .inheritIO()
                    .start()
                    .waitFor();
        }
        new Loopback().heal();
        Path directory = Files.createTempDirectory("orrery-bench");
        if (subject == Subject.SERF) {
            SerfEvents.run(directory, agents, samples);
        } else {
            List<OrreryFleet.Host> hosts = grid > 0
                    ? OrreryFleet.startGrid(directory, agents, grid)
                    : OrreryFleet.start(directory, agents, zones);
            new OrreryTrials(directory, hosts, samples).run(trials, grid > 0);
        }
        Namespace.delete(directory);
        return CommandLine.ExitCode.OK;
    }
}
