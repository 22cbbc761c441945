package dev.orrery.bench.cluster;

import dev.orrery.bench.cluster.rig.Loopback;
import java.io.IOException;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs Orrery, Serf, Consul and ScaleCube through the same trials on a loopback. */
@Command(
        name = "bench/run cluster",
        description = "Measures Orrery beside Serf, Consul and ScaleCube, with real processes in network namespaces.",
        showDefaultValues = true,
        sortOptions = false)
public final class ClusterBenchmark implements Callable<Integer> {
    @Parameters(paramLabel = "SCENARIO", description = "What to measure.")
    Set<Scenario> scenarios = EnumSet.range(Scenario.IDLE, Scenario.CHURN);

    /** The other peers are run apart, since so many processes slow each other. */
    @Option(
            names = "--subjects",
            split = ",",
            paramLabel = "NAME",
            description = "The clusters to run. There are also CONSUL, CONSUL_KV and SCALECUBE.")
    Set<Contender> subjects = EnumSet.of(Contender.SERF, Contender.ONE_ZONE, Contender.FOUR_ZONES);

    @Mixin
    TrialSettings settings = new TrialSettings();

    @Option(names = "--help", usageHelp = true, description = "Prints this.")
    boolean help;

    public static void main(String[] args) {
        System.exit(new CommandLine(new ClusterBenchmark())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .execute(args));
    }

    @Override
    public Integer call() throws IOException {
        if (settings.agents < 2 || settings.agents > Loopback.MAX_HOSTS) {
            System.err.println("--agents must be from 2 to " + Loopback.MAX_HOSTS);
            return CommandLine.ExitCode.USAGE;
        }
        if (subjects.stream().anyMatch(Contender::isAtSites)
                || scenarios.stream().anyMatch(scenario -> scenario.compareTo(Scenario.CHURN) > 0)) {
            System.err.println("that subject or scenario belongs to `bench/run sites`");
            return CommandLine.ExitCode.USAGE;
        }
        Comparison.run(EnumSet.copyOf(subjects), EnumSet.copyOf(scenarios), settings);
        return CommandLine.ExitCode.OK;
    }
}
