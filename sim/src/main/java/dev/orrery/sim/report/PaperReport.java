package dev.orrery.sim.report;

import dev.orrery.sim.elect.Paper;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The page that sets the paper's figures, run again, beside what the paper says of them. */
public final class PaperReport {
    private PaperReport() {}

    public static String render(Paper.Scale scale, List<Paper.Panel> panels) {
        return Page.render(
                "paper",
                new TreeMap<>(Map.of(
                        "nodes", scale.nodes(),
                        "runs", scale.runs(),
                        "panels", panels.stream().map(PaperReport::panel).toList())));
    }

    private static Map<String, Object> panel(Paper.Panel panel) {
        return new TreeMap<>(Map.of(
                "figure", panel.figure(),
                "title", panel.title(),
                "findings", panel.findings().stream().map(PaperReport::finding).toList()));
    }

    private static Map<String, Object> finding(Paper.Finding finding) {
        return new TreeMap<>(Map.of(
                "setting", finding.curve().setting(),
                "leaders", Arrays.stream(finding.curve().meanLeaders()).boxed().toList(),
                "measured", finding.curve().describe(),
                "paperSays", finding.paperSays(),
                "verdict", finding.verdict().name()));
    }
}
