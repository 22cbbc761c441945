package dev.orrery.bench.cluster;

import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** How large each trial is. */
final class TrialSettings {
    @Option(names = "--agents", description = "Agents in each cluster.")
    int agents = 32;

    @Option(names = "--warm-up", description = "Seconds of changes and queries before anything is measured.")
    int warmUpSeconds = 20;

    @Option(names = "--changes", description = "Changes to time.")
    int changes = 150;

    @Option(names = "--queries", description = "One-off queries to time.")
    int queries = 40;

    @Option(names = "--faults", description = "Hosts to pause, to stop and to cut off, one after another.")
    int faults = 3;

    @Option(names = "--seconds", description = "How long idling, loss and churn each last.")
    int seconds = 30;

    @Option(names = "--seed", description = "Chooses the hosts and the moments.")
    long seed = 1;

    /** The options that give another process these settings. */
    List<String> toArguments() {
        return new CommandLine(this)
                .getCommandSpec().options().stream()
                        .map(option -> option.longestName() + "=" + option.getValue())
                        .toList();
    }
}
