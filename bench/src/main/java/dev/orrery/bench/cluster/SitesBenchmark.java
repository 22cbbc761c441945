package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Loopback;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Times changes and queries across {@link ThreeSites}, once the clusters have had time to forget their connections. */
@Command(
        name = "bench/run sites",
        description = "Measures Orrery beside Serf at three sites whose round trips are 40, 80 and 150 ms.",
        showDefaultValues = true,
        sortOptions = false)
public final class SitesBenchmark implements Callable<Integer> {
    @Option(names = "--agents", description = "Agents in each cluster.")
    int agents = 12;

    @Option(names = "--warm-up", description = "Seconds of changes and queries before anything is measured.")
    int warmUpSeconds = 20;

    @Option(names = "--quiet", description = "Seconds of quiet before the changes, and again before the queries.")
    int quietSeconds = 60;

    @Option(names = "--help", usageHelp = true, description = "Prints this.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new SitesBenchmark()).execute(args));
    }

    @Override
    public Integer call() throws IOException {
        if (agents < 3 || agents > Loopback.MAX_HOSTS) {
            System.err.println("--agents must be from 3 to " + Loopback.MAX_HOSTS);
            return CommandLine.ExitCode.USAGE;
        }
        TrialSettings settings = new TrialSettings();
        settings.agents = agents;
        settings.warmUpSeconds = warmUpSeconds;
        settings.seconds = quietSeconds;
        Comparison.run(
                List.of(Contender.SERF_SITES, Contender.THREE_ZONES),
                List.of(Scenario.QUIET, Scenario.FAR_CHANGE, Scenario.QUIET, Scenario.FAR_QUERY),
                settings);
        return CommandLine.ExitCode.OK;
    }
}
