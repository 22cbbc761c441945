package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.api.internal.Excerpt;
import dev.orrery.sql.Result;
import dev.orrery.sql.eval.Args;
import dev.orrery.sql.eval.Context;
import dev.orrery.sql.eval.Order;
import dev.orrery.sql.eval.SubqueryTable;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Turns a state into rows, and its {@link WarningData} into warnings. */
final class Finisher {
    private static final Pattern JOINED_WORDS = Pattern.compile("(\\w{1,60})[.-][\\w.-]{1,60}");

    private final SqlText text;
    private final boolean readsHosts;
    private final String singular;
    private final String plural;
    private final Layout layout;
    private final Groups groups;
    private final List<Integer> resultSites;
    private final OutputClauses output;

    /** {@code resultSites} has the site of each aggregate. {@code source} is null if the SELECT reads only other tables. */
    Finisher(
            SqlText text,
            Query.@Nullable Source source,
            Layout layout,
            Groups groups,
            List<Integer> resultSites,
            OutputClauses output) {
        this.text = text;
        this.readsHosts = source != null;
        this.singular = source == Query.Source.HOSTS ? "host" : "child";
        this.plural = source == Query.Source.HOSTS ? "hosts" : "children";
        this.layout = layout;
        this.groups = groups;
        this.resultSites = List.copyOf(resultSites);
        this.output = output;
    }

    boolean readsHosts() {
        return readsHosts;
    }

    List<OutputClauses.Column> columns() {
        return output.columns();
    }

    SubqueryTable finish(List<Groups.Group> merged, WarningData warningData, Context context, Set<String> warnings) {
        checkColumns(warningData.flags(), warnings);
        checkKept(context, warnings);
        warnOfSome(warningData.invalidValues().stream().map(this::describe).toList(), warnings);
        warnOfMixedTypes(warningData, warnings);
        Map<Integer, String> invalidValues = new TreeMap<>();
        List<OutputClauses.Row> rows = new ArrayList<>();
        for (Value[] slots : sourceRows(merged)) {
            context.start(slots);
            admitResults(slots, context, warnings);
            OutputClauses.Row row = output.evaluate(context);
            if (row != null) {
                rows.add(row);
            }
            context.invalidValues().forEach(invalidValues::putIfAbsent);
        }
        warnOfSome(
                invalidValues.entrySet().stream()
                        .map(invalid -> layout.sites().get(invalid.getKey()) + " was left out of the answer: "
                                + invalid.getValue())
                        .toList(),
                warnings);
        return new SubqueryTable(output.arrange(rows, warnings, context), fallback(context));
    }

    Result result(List<Value[]> rows, Set<String> warnings, boolean settling, Context context) {
        return output.result(rows, warnings, settling, context);
    }

    private List<Value[]> fallback(Context context) {
        if (!output.withEmptyGroup()) {
            return List.of();
        }
        context.start(groups.finishEmpty());
        OutputClauses.Row row = output.evaluate(context);
        return row == null ? List.of() : List.<Value[]>of(row.cells());
    }

    private String where(HostCount tally) {
        return readsHosts ? "at " + tally.who(singular, plural) : "in some rows";
    }

    private List<Value[]> sourceRows(List<Groups.Group> merged) {
        List<Value[]> finished = groups.finish(merged);
        if (!groups.listsRows()) {
            return finished;
        }
        return Args.list(finished.get(0)[0]).stream()
                .map(row -> Args.list(row).toArray(new Value[0]))
                .toList();
    }

    private void admitResults(Value[] slots, Context context, Set<String> warnings) {
        int first = slots.length - resultSites.size();
        for (int i = first; i < slots.length; i++) {
            int site = resultSites.get(i - first);
            slots[i] = context.admit(site, slots[i]);
            if (slots[i] instanceof Value.Real real
                    && Math.abs(real.value()) >= 0x1p63
                    && real.display().matches("-?\\d+")) {
                warnings.add(layout.sites().get(site) + " overflows a 64-bit integer, so it is given as a double");
            }
        }
    }

    private void checkColumns(BitSet flags, Set<String> warnings) {
        for (Layout.Column column : layout.columns()) {
            boolean someHave = flags.get(column.hasFlag());
            if (someHave && column.shadowed()) {
                throw FromScope.ambiguous(text, column.name(), column.position());
            } else if (someHave && column.lacksFlag() != Layout.NO_FLAG && flags.get(column.lacksFlag())) {
                String name = Excerpt.of(column.name());
                throw text.error(
                        column.position(),
                        name + " is both an alias and an attribute that only some " + plural + " have",
                        "choose another alias, or write " + plural + "." + name);
            }
            if (!someHave && column.required() && flags.get(WarningData.ANY_HOST_FLAG)) {
                warnings.add(
                        "no " + singular + " has the attribute " + Excerpt.of(column.name()) + quotingHint(column));
            }
        }
    }

    private void checkKept(Context context, Set<String> warnings) {
        for (Layout.Kept kept : layout.kept()) {
            List<Value[]> rows = context.table(kept.table()).rows();
            context.spend(rows.size() * (8L + kept.name().length()));
            boolean someHave = rows.stream()
                    .anyMatch(row -> OutputClauses.fields(row[kept.column()]).containsKey(kept.name()));
            if (someHave && kept.shadowed()) {
                throw FromScope.ambiguous(text, kept.name(), kept.position());
            } else if (!someHave && !kept.shadowed() && !rows.isEmpty()) {
                warnings.add("no row of the subquery has the attribute " + Excerpt.of(kept.name()));
            }
        }
    }

    private String quotingHint(Layout.Column column) {
        if (text.sql().startsWith("\"", column.position())) {
            return " (if it is meant as text, use single quotes)";
        }
        Matcher joined = JOINED_WORDS
                .matcher(text.sql())
                .region(column.position(), text.sql().length());
        boolean split = joined.lookingAt() && joined.group(1).equalsIgnoreCase(column.name());
        return split ? " (if " + joined.group() + " is one name, put it in double quotes)" : "";
    }

    private String describe(HostCount invalid) {
        String example = invalid.count() == 1 ? ": " : ": at the first, ";
        return layout.sites().get(invalid.id()) + " was left out " + where(invalid) + example + invalid.reason();
    }

    private static void warnOfSome(List<String> invalidValues, Set<String> warnings) {
        warnings.addAll(invalidValues.subList(0, Math.min(invalidValues.size(), WarningData.MAX_INVALID_VALUES - 1)));
        if (invalidValues.size() >= WarningData.MAX_INVALID_VALUES) {
            warnings.add("values were left out of further expressions too");
        }
    }

    private void warnOfMixedTypes(WarningData warningData, Set<String> warnings) {
        Map<Integer, HostCount> tallies = new HashMap<>();
        for (HostCount tally : warningData.ranks()) {
            tallies.put(tally.id(), tally);
        }
        for (int i = 0; i < layout.ranked().size(); i++) {
            Layout.Ranked ranked = layout.ranked().get(i);
            Order.Rank best = warningData.flags().get(ranked.numberFlag()) ? Order.Rank.NUMBER : null;
            for (Order.Rank rank : Order.Rank.values()) {
                HostCount tally = tallies.get(WarningData.rankId(i, rank));
                if (tally != null && best == null) {
                    best = rank;
                } else if (tally != null && best != null) {
                    warnings.add(layout.sites().get(ranked.site()) + " is " + rank.noun() + " " + where(tally) + " and "
                            + best.noun() + " elsewhere, which takes precedence; cast it to compare all alike");
                }
            }
        }
    }
}
