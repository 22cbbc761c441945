package dev.orrery.cli.sim;

import dev.orrery.cli.output.Terminal;
import dev.orrery.fields.Election;
import dev.orrery.sim.elect.Event;
import dev.orrery.sim.elect.Experiment;
import dev.orrery.sim.elect.Outcome;
import dev.orrery.sim.report.ElectionReport;
import dev.orrery.sim.report.LeaderHistory;
import dev.orrery.sim.rounds.Conditions;
import dev.orrery.sim.topology.Topologies;
import dev.orrery.sim.topology.Topology;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code orrery sim elect}. */
@Command(
        name = "elect",
        description = "Elect a leader in each part of a network, and count the rounds.",
        abbreviateSynopsis = true,
        footer = "%nExample: orrery sim elect --topology geometric:500 --kill-leader --report election.html")
final class SimElectCommand extends SimulatorCommand {
    private static final int MAX_RUNS = 100_000;

    @Option(
            names = "--topology",
            required = true,
            paramLabel = "NETWORK",
            order = 1,
            description =
                    "geometric:N, line:N, ring:N, grid:WxH, or a file of GML, GraphML, NetJSON, links or positions.")
    String network = "";

    @Option(
            names = "--radius",
            paramLabel = "R",
            order = 2,
            description = "How far a node reaches, for positions and geometric:N (default 0.25).")
    @Nullable
    Double radius;

    @Mixin
    ElectionOptions election = new ElectionOptions();

    @Option(names = "--kill-leader", order = 20, description = "Once settled, remove the best node and settle again.")
    boolean killLeader;

    @Option(names = "--scramble", order = 21, description = "Start from arbitrary state, with ghost leaders.")
    boolean scramble;

    @Mixin
    ConditionOptions world = new ConditionOptions();

    @Option(
            names = "--runs",
            paramLabel = "R",
            order = 50,
            description = "Run R times, with seeds S, S+1 and so on. Default: 1.")
    int runs = 1;

    @Option(
            names = "--max-rounds",
            paramLabel = "M",
            order = 51,
            description = "Give up if there is no agreement after this. Default: 20000 or more.")
    @Nullable
    Integer maxRounds;

    @Option(
            names = "--hold",
            paramLabel = "ROUNDS",
            order = 52,
            description = "How long agreement must last. Default: to suit the network.")
    @Nullable
    Integer holdRounds;

    @Option(names = "--csv", paramLabel = "FILE", order = 93, description = "Write each round's figures.")
    @Nullable
    Path csv;

    @Mixin
    ThreadsOption threads = new ThreadsOption();

    @Override
    void simulate(Terminal terminal) throws IOException {
        requireRange("--runs", runs, MAX_RUNS);
        requireOutputs(Path.of(network), report, csv);
        Experiment experiment = experiment();
        Topology topology = experiment.topology();
        LeaderHistory history = new LeaderHistory(topology);
        ProgressLine progress = new ProgressLine(terminal);
        AtomicInteger started = new AtomicInteger();
        LongFunction<Experiment.Watcher> watchers = runSeed -> {
            int run = started.incrementAndGet();
            return (simulation, referee) -> {
                if (report != null && runSeed == seed) {
                    history.afterRound(simulation, referee);
                }
                progress.offer(() -> "run " + run + " of " + runs + ", round " + simulation.round() + ": "
                        + referee.tally().wrong() + " nodes name a wrong leader");
            };
        };
        List<Outcome> outcomes = threads.run(() -> experiment.runAll(seed, runs, watchers));
        ElectionSummary summary = new ElectionSummary(
                topology, outcomes, killLeader, !world.conditions().equals(Conditions.PERFECT));
        print(terminal, summary.json(), summary.columns(), summary.rows(format));
        summary.remarks(format).forEach(terminal::say);
        if (csv != null) {
            try (Writer out = Files.newBufferedWriter(csv)) {
                Outcome.writeCsv(outcomes, out);
            }
            terminal.say("Wrote " + csv);
        }
        String title = election.name() + " on " + network.substring(network.lastIndexOf('/') + 1);
        writeReport(terminal, () -> ElectionReport.render(title, settings(), topology, outcomes, history));
    }

    private Experiment experiment() throws IOException {
        // What needs no network is checked first, since a large one takes a while to make.
        Election chosen = election.election();
        Conditions conditions = world.conditions();
        List<Event> events = world.events();
        Topology topology =
                Topologies.of(network, radius == null ? OptionalDouble.empty() : OptionalDouble.of(radius), seed);
        Experiment experiment =
                new Experiment(topology, chosen).under(conditions).priorities(election.priorities);
        events.forEach(experiment::add);
        Optional.ofNullable(maxRounds).ifPresent(experiment::maxRounds);
        Optional.ofNullable(holdRounds).ifPresent(experiment::holdRounds);
        if (scramble) {
            experiment.scramble(election.scrambleMagnitude(topology));
        }
        return killLeader ? experiment.killLeader() : experiment;
    }

    private String settings() {
        List<String> parts = new ArrayList<>(election.describe());
        parts.addAll(world.describe());
        parts.add(scramble ? "from arbitrary state" : "from a clean start");
        return String.join(" · ", parts);
    }
}
