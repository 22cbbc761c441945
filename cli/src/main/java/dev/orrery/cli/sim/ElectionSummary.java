package dev.orrery.cli.sim;

import dev.orrery.cli.output.Format;
import dev.orrery.fields.NodeId;
import dev.orrery.sim.elect.Outcome;
import dev.orrery.sim.topology.Topology;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What {@code sim elect} prints.
 *
 * @param unsteady whether anything could make a settled network err, so that a table should show how often it did
 */
record ElectionSummary(Topology topology, List<Outcome> outcomes, boolean killLeader, boolean unsteady) {
    private static final int MAX_NAMES_SHOWN = 8;

    Map<String, Object> json() {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("nodes", topology.size());
        json.put("links", topology.links());
        json.put("components", topology.components());
        json.put("runs", outcomes.stream().map(ElectionSummary::fields).toList());
        return json;
    }

    List<String> columns() {
        List<String> columns = new ArrayList<>(List.of("seed", "eccentricity", "settled_round", "leaders"));
        if (unsteady) {
            columns.add("wrong_fraction");
        }
        if (killLeader) {
            columns.addAll(List.of("recovery_rounds", "leaders_after"));
        }
        return columns;
    }

    List<List<@Nullable Object>> rows(Format format) {
        List<List<@Nullable Object>> rows = new ArrayList<>();
        for (Outcome outcome : outcomes) {
            Map<String, @Nullable Object> fields = fields(outcome);
            List<@Nullable Object> row = new ArrayList<>();
            columns()
                    .forEach(column -> row.add(
                            fields.get(column) instanceof List<?> names ? cell(names, format) : fields.get(column)));
            rows.add(row);
        }
        return rows;
    }

    private static String cell(List<?> names, Format format) {
        int shown = format == Format.TABLE ? Math.min(names.size(), MAX_NAMES_SHOWN) : names.size();
        return names.stream().limit(shown).map(Object::toString).collect(Collectors.joining(" "))
                + (shown < names.size() ? " and " + (names.size() - shown) + " more" : "");
    }

    /** What the rows leave out. */
    List<String> remarks(Format format) {
        List<String> remarks = new ArrayList<>();
        if (format == Format.TABLE) {
            remarks.add(counted(topology.size(), "node") + ", " + counted(topology.links(), "link") + ", "
                    + counted(topology.components(), "component"));
            for (Outcome.Aftermath each : outcomes.get(0).events()) {
                remarks.add("Seed " + outcomes.get(0).seed() + ", round "
                        + each.event().round() + ", " + each.event().describe() + ": "
                        + (each.rounds().isPresent()
                                ? "agreed after " + counted(each.rounds().getAsInt(), "round")
                                : "no agreement followed"));
            }
        }
        long unsettled = outcomes.stream()
                .filter(outcome ->
                        outcome.recovery().orElse(outcome.start()).rounds().isEmpty())
                .count();
        if (unsettled > 0) {
            remarks.add(unsettled + " of " + counted(outcomes.size(), "run")
                    + " did not settle; --max-rounds sets how long to wait");
        }
        return remarks;
    }

    private static String counted(int count, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
    }

    private static Map<String, @Nullable Object> fields(Outcome outcome) {
        Outcome.Phase recovery = outcome.recovery().orElse(null);
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("seed", outcome.seed());
        fields.put("settled_round", orNull(outcome.start().rounds()));
        fields.put("leaders", names(outcome.start()));
        fields.put("recovery_rounds", recovery == null ? null : orNull(recovery.rounds()));
        fields.put("leaders_after", recovery == null ? null : names(recovery));
        fields.put("eccentricity", outcome.start().eccentricity());
        fields.put("eccentricity_after", recovery == null ? null : Integer.valueOf(recovery.eccentricity()));
        OptionalDouble wrong = outcome.wrongFraction();
        fields.put(
                "wrong_fraction",
                wrong.isPresent() ? BigDecimal.valueOf(wrong.getAsDouble()).round(new MathContext(3)) : null);
        fields.put(
                "events", outcome.events().stream().map(ElectionSummary::event).toList());
        return fields;
    }

    private static Map<String, @Nullable Object> event(Outcome.Aftermath aftermath) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        fields.put("round", aftermath.event().round());
        fields.put("event", aftermath.event().describe());
        fields.put("recovery_rounds", orNull(aftermath.rounds()));
        return fields;
    }

    private static List<String> names(Outcome.Phase phase) {
        return phase.leaders().stream().map(NodeId::name).toList();
    }

    private static @Nullable Integer orNull(OptionalInt value) {
        return value.isPresent() ? value.getAsInt() : null;
    }
}
