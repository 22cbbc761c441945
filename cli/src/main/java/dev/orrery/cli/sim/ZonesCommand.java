package dev.orrery.cli.sim;

import dev.orrery.api.Value;
import dev.orrery.cli.hosts.HostsArgument;
import dev.orrery.cli.hosts.HostsFile;
import dev.orrery.cli.output.Format;
import dev.orrery.cli.output.Listing;
import dev.orrery.cli.output.Terminal;
import dev.orrery.server.AnswerJson;
import dev.orrery.sim.report.ZonesReport;
import dev.orrery.sim.zones.Machine;
import dev.orrery.sim.zones.Measurements;
import dev.orrery.sim.zones.Setup;
import dev.orrery.sim.zones.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code orrery sim zones}. */
@Command(
        name = "zones",
        description = {
            "Run the zone protocol on a simulated fleet: time changes, count bytes, and ask it a question.",
            "A packet takes 1 ms inside a leaf zone, 5 ms inside a top zone, and by default 40 ms between top zones."
        })
final class ZonesCommand extends SimulatorCommand {
    private static final int MAX_HOSTS = 1 << 22;
    private static final int MAX_COLD_HOSTS = 2048;
    private static final int MAX_IDLE_SECONDS = 3600;

    /** Whether the hosts join from scratch, or start with converged tables. */
    enum Start {
        COLD,
        CONVERGED
    }

    @Option(
            names = "--hosts",
            paramLabel = "N|FILE",
            required = true,
            order = 1,
            description = "How many hosts to make up, each with a role and a load; or an inventory, as for demo.")
    String hosts = "";

    @Option(
            names = "--fanout",
            paramLabel = "F",
            order = 2,
            description = "The most children of a made-up zone. Default: 32. N or more gives one flat zone.")
    int fanout = 32;

    @Option(names = "--query", paramLabel = "SQL", order = 3, description = "The question to ask at the end.")
    @Nullable
    String query;

    @Option(names = "--loss", paramLabel = "P", order = 4, description = "The chance that a packet is dropped.")
    double loss;

    @Option(names = "--crashed", paramLabel = "P", order = 5, description = "The share of hosts that are down.")
    double crashed;

    @Option(names = "--sudden", order = 6, description = "Crash them as the first change is made, not well before.")
    boolean sudden;

    @Option(names = "--churn", order = 7, description = "Have every host change once a second meanwhile.")
    boolean churn;

    @Option(names = "--no-push", order = 8, description = "Spread by gossip alone.")
    boolean noPush;

    @Option(
            names = "--changes",
            paramLabel = "N",
            order = 9,
            description = "How many changes to time, up to 60. Default: 20.")
    int changes = 20;

    @Option(
            names = "--idle-seconds",
            paramLabel = "S",
            order = 10,
            description = "How long to count idle bytes. Default: 10.")
    int idleSeconds = 10;

    @Option(
            names = "--start",
            paramLabel = "HOW",
            order = 11,
            description =
                    "cold: all join at once through three seeds (default up to 2,048 hosts). converged: begin with the tables that joining ends in.")
    @Nullable
    Start start;

    @Option(
            names = "--no-shortcuts",
            order = 12,
            description = "Compute the cipher instead of counting its bytes, and share no rows between hosts.")
    boolean noShortcuts;

    @Mixin
    ImpairmentOptions impairments = new ImpairmentOptions();

    @Override
    void simulate(Terminal terminal) throws IOException {
        requireRange("--idle-seconds", idleSeconds, MAX_IDLE_SECONDS);
        OptionalInt count = HostsArgument.count(hosts);
        requireOutputs(count.isPresent() ? null : Path.of(hosts), report);
        List<Machine> machines = count.isPresent() ? madeUp(count.getAsInt()) : inventory(terminal);
        String sql = Objects.requireNonNullElse(
                query, count.isPresent() ? Setup.DEFAULT_SQL : "SELECT count(*) AS n FROM hosts");
        Setup setup = new Setup(
                sql,
                seed,
                changes,
                idleSeconds,
                loss,
                crashed,
                options(machines.size()),
                impairments.links(),
                impairments.hosts());
        Measurements found = Study.run(machines, setup, new ProgressLine(terminal)::offer);
        Value.Obj answer = AnswerJson.of(found.answer());
        Map<String, Object> figures = figures(found);
        if (format == Format.JSON) {
            figures.put("answer", answer);
            figures.put("top_zone_bytes_per_s", flows(found));
        } else if (format == Format.TABLE) {
            Listing result = Listing.of(answer);
            terminal.print(format.render(result) + "\n");
            result.caveats().forEach(terminal::say);
        }
        print(terminal, figures, List.of("figure", "value"), rows(figures));
        writeReport(terminal, () -> ZonesReport.render(setup, found));
    }

    private List<Machine> madeUp(int count) {
        requireRange("--hosts", count, MAX_HOSTS);
        if (fanout < 2) {
            throw badInput("--fanout must be at least 2, not " + fanout);
        }
        return Machine.tree(count, fanout, seed);
    }

    private List<Machine> inventory(Terminal terminal) {
        return HostsFile.read(Path.of(hosts), terminal::say).stream()
                .map(entry -> new Machine(entry.name(), entry.attributes()))
                .toList();
    }

    private Set<Setup.Option> options(int count) {
        Set<Setup.Option> options = EnumSet.noneOf(Setup.Option.class);
        Map.of(
                        Setup.Option.CONVERGED, start == null ? count > MAX_COLD_HOSTS : start == Start.CONVERGED,
                        Setup.Option.SUDDEN_CRASH, sudden,
                        Setup.Option.CHURN, churn,
                        Setup.Option.NO_PUSH, noPush,
                        Setup.Option.NO_SHORTCUTS, noShortcuts)
                .forEach((option, on) -> {
                    if (on) {
                        options.add(option);
                    }
                });
        return options;
    }

    private static Map<String, Object> figures(Measurements found) {
        Map<String, Object> figures = new LinkedHashMap<>();
        figures.put("hosts", found.hosts());
        if (found.startMillis() >= 0) {
            figures.put("cold_start_ms", found.startMillis());
        }
        figures.put("update_ms", new TreeMap<>(Map.of("p50", found.updateMillis(50), "p99", found.updateMillis(99))));
        figures.put("query_ms", found.queryMillis());
        figures.put("max_rows_per_host", found.maxRowsPerHost());
        figures.put("idle_bytes_per_s", load(found.idle()));
        figures.put("changing_bytes_per_s", load(found.changing()));
        Measurements.Uplinks uplinks = found.uplinks();
        if (uplinks.offeredBytes() > 0) {
            figures.put(
                    "uplink_bytes",
                    new TreeMap<>(Map.of("offered", uplinks.offeredBytes(), "dropped", uplinks.droppedBytes()))
                            .descendingMap());
        }
        return figures;
    }

    private static Map<String, Long> load(Measurements.Load load) {
        return new TreeMap<>(Map.of("mean", load.mean(), "max", load.max())).descendingMap();
    }

    private static Map<String, Object> flows(Measurements found) {
        return new TreeMap<>(Map.of(
                "idle", found.idle().byPair(), "changing", found.changing().byPair()));
    }

    private static List<List<?>> rows(Map<String, Object> figures) {
        List<List<?>> rows = new ArrayList<>();
        figures.forEach((name, value) -> {
            if (value instanceof Map<?, ?> parts) {
                parts.forEach((part, number) -> rows.add(List.of(name + "." + part, number)));
            } else {
                rows.add(List.of(name, value));
            }
        });
        return rows;
    }
}
