package dev.orrery.cli.demo;

import dev.orrery.agent.internal.net.HostPort;
import dev.orrery.api.Value;
import dev.orrery.base.Names;
import dev.orrery.cli.hosts.HostEntry;
import dev.orrery.daemon.settings.ApiFiles;
import dev.orrery.daemon.text.ShellQuoting;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The commands and queries that the demo suggests, built from its hosts' own attributes. */
final class DemoSuggestions {
    private static final int MAX_GROUPS = 12;
    private static final Set<String> KNOWN_PLAIN = Set.of("role", "load", "zone");

    private final List<HostEntry> hosts;
    private final @Nullable Path dataDir;
    private final boolean mesh;
    private final String group;
    private final Optional<String> measure;

    DemoSuggestions(List<HostEntry> hosts, @Nullable Path dataDir, boolean mesh) {
        this.mesh = mesh;
        this.hosts = hosts;
        this.dataDir = dataDir;
        group = identifier(attribute(String.class, "role", Math.min(MAX_GROUPS, hosts.size() - 1))
                .orElse("zone"));
        measure = attribute(Number.class, "load", hosts.size()).map(DemoSuggestions::identifier);
    }

    /** The question whose answer the demo shows. */
    String question() {
        return "SELECT " + group + ", count(*) AS n"
                + measure.map(column -> ", round(avg(" + column + "), 2) AS " + column)
                        .orElse("")
                + " FROM hosts GROUP BY " + group + " ORDER BY " + group + " LIMIT " + MAX_GROUPS;
    }

    /** Standing queries for the dashboard to draw, by name. */
    Map<String, String> charts() {
        Map<String, String> charts = new TreeMap<>();
        String grouped = " FROM hosts GROUP BY " + group + " ORDER BY " + group + " LIMIT " + MAX_GROUPS;
        charts.put("demo_count", "SELECT " + group + ", count(*) AS n" + grouped);
        measure.ifPresent(column -> {
            charts.put("demo_average", "SELECT " + group + ", round(avg(" + column + "), 2) AS " + column + grouped);
            charts.put(
                    "demo_range",
                    "SELECT max(%1$s) AS highest, round(avg(%1$s), 2) AS mean, min(%1$s) AS lowest FROM hosts"
                            .formatted(column));
        });
        return charts;
    }

    List<String> lines(HostPort api, String dashboard, ApiFiles files) {
        String top = measure.map(
                        column -> "SELECT name, " + column + " FROM hosts ORDER BY " + column + " DESC LIMIT 3")
                .orElse("SELECT name FROM hosts ORDER BY name LIMIT 3");
        String first = hosts.get(0).name();
        List<String> lines = new ArrayList<>(List.of(
                "",
                "The cluster is up. Watch it, break it and see it heal in the dashboard:",
                "",
                "  " + dashboard,
                "",
                "That link works once, and `" + ShellQuoting.orrery()
                        + " ui` prints another. Try these in another terminal:",
                ""));
        if (dataDir != null) {
            lines.add("  export ORRERY_DATA_DIR="
                    + ShellQuoting.quote(dataDir.toAbsolutePath().toString()));
        }
        String orrery = "  " + ShellQuoting.orrery() + " ";
        lines.add(orrery + "query " + quote(top));
        if (mesh) {
            lines.add(orrery + "leader");
            lines.add(orrery + "neighbors");
        } else {
            lines.add(
                    orrery + "query \"SELECT count(*) FROM hosts\" --zone " + ShellQuoting.quote(Names.parent(first)));
            lines.add(orrery + "ls");
        }
        lines.add(orrery + "set draining=true       # on " + first);
        lines.add(orrery + "query \"SELECT name FROM hosts WHERE draining\"");
        lines.add(orrery + "install top " + quote(top));
        lines.add(orrery + "watch top");
        lines.add(orrery + "lock backup -- sleep 1");
        lines.add("  curl -H \"Authorization: Bearer $(cat "
                + ShellQuoting.quote(files.token().toAbsolutePath().toString()) + ")\" "
                + ShellQuoting.quote("http://" + api + "/v1/queries/top"));
        lines.addAll(List.of(
                "", "Ctrl-C stops the demo. The hosts' answer to this question is below:", "", "  " + question(), ""));
        return lines;
    }

    /** An attribute of the first host that has one type on all hosts, and at most so many values. */
    private Optional<String> attribute(Class<?> type, String preferred, int maxValues) {
        return hosts.get(0).attributes().keySet().stream()
                .filter(name -> name.matches("[a-z_][a-z0-9_]*"))
                .sorted(Comparator.comparing(name -> !name.equals(preferred)))
                .filter(name -> {
                    Set<Value> values = hosts.stream()
                            .map(host -> host.attributes().getOrDefault(name, Value.NULL))
                            .filter(value -> !value.isNull())
                            .collect(Collectors.toSet());
                    return values.size() <= maxValues
                            && values.stream().allMatch(value -> type.isInstance(value.toJava()));
                })
                .findFirst();
    }

    /** Quotes a column's name, which in an inventory may be a keyword such as {@code group} or {@code order}. */
    private static String identifier(String name) {
        return KNOWN_PLAIN.contains(name) ? name : '"' + name + '"';
    }

    private static String quote(String sql) {
        return sql.contains("\"") ? ShellQuoting.quote(sql) : '"' + sql + '"';
    }
}
