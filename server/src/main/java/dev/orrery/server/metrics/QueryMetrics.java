package dev.orrery.server.metrics;

import dev.orrery.agent.Agent;
import dev.orrery.agent.internal.AgentInternals;
import dev.orrery.agent.internal.concurrent.Errors;
import dev.orrery.agent.internal.runtime.AgentRuntime;
import dev.orrery.api.Answer;
import dev.orrery.api.OrreryException;
import dev.orrery.api.Value;
import dev.orrery.base.MemoryBudget.Reservation;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Standing answers as gauges. A row's keys and text cells become labels, and each of its other numbers becomes a
 * sample. Query and column names are labels too, because two of them could collide if they were made into metric names.
 */
public final class QueryMetrics {
    private static final Set<String> OWN_LABELS = Set.of("query", "column", "row", "le", "quantile", "job", "instance");

    private final Exposition page = new Exposition();
    private final Exposition.Family values =
            page.gauge("orrery_query_value", "A number or boolean in a standing answer.");
    private final Exposition.Family infos =
            page.gauge("orrery_query_row_info", "A row of a standing answer that has only labels.");
    private final Exposition.Family up = page.gauge("orrery_query_up", "Whether the query has an answer.");
    private final Exposition.Family rows = page.gauge("orrery_query_rows", "The answer's rows.");
    private final Exposition.Family hosts = page.gauge("orrery_query_hosts", "The hosts that it covers, before WHERE.");
    private final Exposition.Family missing = page.gauge(
            "orrery_query_missing", "What it does not cover: failed hosts, and live hosts or zones that are missing.");
    private final Exposition.Family failed =
            page.gauge("orrery_query_failed_hosts", "Hosts that vanished without leaving.");
    private final Exposition.Family warnings =
            page.gauge("orrery_query_warnings", "Its warnings, such as of values that were left out.");
    private final Exposition.Family age =
            page.gauge("orrery_query_age_seconds", "Time since there was evidence that it was current.");

    private QueryMetrics() {}

    /** @param held grows by the page's size. A query that does not fit in it is shown as down */
    public static String of(Agent agent, List<String> names, String zone, Reservation held) {
        AgentRuntime runtime = AgentInternals.of(agent);
        QueryMetrics metrics = new QueryMetrics();
        for (String name : names) {
            String label = Exposition.label("query", name);
            try {
                Answer answer = agent.get(name, zone);
                List<Integer> keys = Errors.checked(() -> runtime.loop.read(node -> node.keyColumns(name)));
                metrics.page.addAll(runtime.memory.run("these metrics", held, () -> {
                    QueryMetrics one = new QueryMetrics();
                    one.add(label, answer, keys);
                    return one.page;
                }));
            } catch (OrreryException noAnswer) {
                metrics.up.add(label, 0);
            }
        }
        return metrics.page.text();
    }

    private void add(String query, Answer answer, List<Integer> keys) {
        up.add(query, 1);
        rows.add(query, answer.rows().size());
        hosts.add(query, answer.hosts());
        missing.add(query, answer.missing().size() + answer.failed());
        failed.add(query, answer.failed());
        warnings.add(query, answer.warnings().size());
        age.add(query, answer.ageMillis() / 1000.0);
        List<String> labelNames =
                distinct(answer.columns().stream().map(QueryMetrics::labelName).toList());
        List<String> columnLabels = distinct(answer.columns()).stream()
                .map(column -> "," + Exposition.label("column", column))
                .toList();
        Map<String, Integer> seen = new HashMap<>();
        for (List<Value> row : answer.rows()) {
            StringBuilder labels = new StringBuilder(query);
            for (int i = 0; i < row.size(); i++) {
                Value cell = row.get(i);
                // Prometheus treats an empty label as absent, so including one would hide that two rows have the same
                // labels.
                if ((keys.contains(i) || number(cell) == null)
                        && !cell.isNull()
                        && !cell.display().isEmpty()) {
                    labels.append(',').append(Exposition.label(labelNames.get(i), cell.display()));
                }
            }
            int repeat = seen.merge(labels.toString(), 1, Integer::sum);
            if (repeat > 1) {
                labels.append(',').append(Exposition.label("row", String.valueOf(repeat)));
            }
            addSamples(row, keys, labels.toString(), columnLabels);
        }
    }

    private void addSamples(List<Value> row, List<Integer> keys, String labels, List<String> columnLabels) {
        boolean sampled = false;
        for (int i = 0; i < row.size(); i++) {
            Number number = keys.contains(i) ? null : number(row.get(i));
            if (number != null) {
                values.add(labels + columnLabels.get(i), number);
                sampled = true;
            }
        }
        if (!sampled) {
            infos.add(labels, 1);
        }
    }

    private static @Nullable Number number(Value cell) {
        if (cell instanceof Value.Bool flag) {
            return flag.value() ? 1 : 0;
        }
        return cell instanceof Value.Numeric && cell.toJava() instanceof Number number ? number : null;
    }

    private static String labelName(String column) {
        String name = column.replaceAll("[^A-Za-z0-9]+", "_").replaceAll("^_|_$", "");
        return name.isEmpty() || Character.isDigit(name.charAt(0)) || OWN_LABELS.contains(name)
                ? "column_" + name
                : name;
    }

    private static List<String> distinct(List<String> names) {
        Set<String> distinct = new LinkedHashSet<>();
        for (String name : names) {
            String candidate = name;
            for (int n = 2; !distinct.add(candidate); n++) {
                candidate = name + "_" + n;
            }
        }
        return List.copyOf(distinct);
    }
}
