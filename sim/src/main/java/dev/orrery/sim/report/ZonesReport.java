package dev.orrery.sim.report;

import dev.orrery.api.Answer;
import dev.orrery.api.Value;
import dev.orrery.sim.zones.Geography;
import dev.orrery.sim.zones.Measurements;
import dev.orrery.sim.zones.Setup;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The page for one study of the zone protocol. */
public final class ZonesReport {
    private static final int MAX_ROWS_SHOWN = 50;

    private ZonesReport() {}

    public static String render(Setup setup, Measurements found) {
        Map<String, Object> data = new HashMap<>();
        data.put("hosts", found.hosts());
        data.put("sql", setup.sql());
        data.put("seed", String.valueOf(setup.seed()));
        data.put("loss", setup.loss());
        data.put("crashed", setup.crashed());
        data.put("options", setup.options().stream().map(Enum::name).sorted().toList());
        data.put(
                "latencies",
                List.of(
                        Geography.LEAF_MILLIS,
                        Geography.REGION_MILLIS,
                        setup.links().worldMillis()));
        data.put(
                "impairments",
                Stream.concat(setup.links().describe().stream(), setup.hosts().describe().stream())
                        .toList());
        data.put("startMillis", found.startMillis());
        data.put("updateMillis", found.updateMillis());
        data.put("p50", found.updateMillis(50));
        data.put("p99", found.updateMillis(99));
        data.put("maxRows", found.maxRowsPerHost());
        data.put("idle", load(found.idle()));
        data.put("changing", load(found.changing()));
        data.put("answer", answer(found.answer()));
        return Page.render("zones", data);
    }

    private static Map<String, Object> load(Measurements.Load load) {
        return Map.of("mean", load.mean(), "max", load.max(), "pairs", load.byPair());
    }

    private static Map<String, Object> answer(Answer answer) {
        List<List<String>> rows = answer.rows().stream()
                .limit(MAX_ROWS_SHOWN)
                .map(row -> row.stream().map(Value::display).toList())
                .toList();
        return Map.of(
                "columns", answer.columns(),
                "rows", rows,
                "total", answer.rows().size(),
                "hosts", answer.hosts(),
                "failed", answer.failed(),
                "missing", answer.missing(),
                "warnings", answer.warnings());
    }
}
