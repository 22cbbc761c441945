package dev.orrery.cli.sim;

import dev.orrery.cli.output.Terminal;
import dev.orrery.sim.elect.Paper;
import dev.orrery.sim.report.PaperReport;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code orrery sim paper}. */
@Command(
        name = "paper",
        description = "Rerun Figures 4, 5 and 6 of Mo, Beal and Dasgupta's leader election paper, beside what it says.")
final class PaperCommand extends SimulatorCommand {
    private static final int MAX_RUNS = 1000;
    private static final int MAX_NODES = 100_000;

    @Option(
            names = "--runs",
            paramLabel = "R",
            order = 1,
            description = "Runs for each curve. Default: the paper's 10.")
    int runs = Paper.FULL.runs();

    @Option(names = "--nodes", paramLabel = "N", order = 2, description = "Default: the paper's 500.")
    int nodes = Paper.FULL.nodes();

    @Mixin
    ThreadsOption threads = new ThreadsOption();

    @Override
    void simulate(Terminal terminal) throws IOException {
        requireRange("--runs", runs, MAX_RUNS);
        requireRange("--nodes", nodes, MAX_NODES);
        requireOutputs(null, report);
        Paper.Scale scale = new Paper.Scale(nodes, runs, Paper.FULL.geometricRounds(), Paper.FULL.lineRounds());
        ProgressLine progress = new ProgressLine(terminal);
        List<Paper.Panel> panels = threads.run(() ->
                Paper.rerun(scale, seed, done -> progress.offer(() -> Math.round(100 * done) + "% of the runs done")));
        List<String> columns = List.of("figure", "setting", "paper_says", "measured", "verdict");
        List<List<String>> rows = panels.stream()
                .flatMap(panel -> panel.findings().stream()
                        .map(finding -> List.of(
                                panel.figure(),
                                finding.curve().setting(),
                                finding.paperSays(),
                                finding.curve().describe(),
                                finding.verdict()
                                        .name()
                                        .toLowerCase(Locale.ROOT)
                                        .replace('_', ' '))))
                .toList();
        print(terminal, new TreeMap<>(Map.of("columns", columns, "rows", rows)), columns, rows);
        writeReport(terminal, () -> PaperReport.render(scale, panels));
    }
}
