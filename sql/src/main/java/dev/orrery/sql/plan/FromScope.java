package dev.orrery.sql.plan;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.api.internal.Excerpt;
import dev.orrery.sql.eval.Eval;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tables of one FROM clause, and the columns that they offer. A table that has a star among its columns is open:
 * any name at all may be one of its attributes.
 */
final class FromScope {
    /** Each column is a FIELD or a STAR. {@code hidden} holds those that USING has merged into an earlier table's. */
    static final class Relation {
        private final String alias;
        private final List<Expr> columns;
        private final Set<String> hidden;
        private final Map<String, Expr> fields = new HashMap<>();
        private final Map<Expr, Set<String>> stars = new LinkedHashMap<>();

        Relation(String alias, List<Expr> columns, Set<String> hidden) {
            this.alias = alias;
            this.columns = columns;
            this.hidden = hidden;
            for (Expr column : columns) {
                if (column.kind() == Expr.Kind.STAR) {
                    stars.put(column, excluded(column));
                } else {
                    fields.putIfAbsent(lowerCase(column), column);
                }
            }
        }

        private @Nullable Expr field(String name) {
            return fields.get(name);
        }

        private @Nullable Expr starWith(String name) {
            for (Map.Entry<Expr, Set<String>> star : stars.entrySet()) {
                if (!star.getValue().contains(name)) {
                    return star.getKey();
                }
            }
            return null;
        }
    }

    /** A name that is ambiguous if the star with that {@link Expr#index} turns out to have such an attribute. */
    record Shadow(String name, int star) {}

    private static final int MAX_NAMES_IN_HINT = 12;

    private final SqlText text;
    private final @Nullable FromScope outer;
    private final Map<Shadow, Integer> shadowed;
    private final boolean captures;
    private final Map<Expr, Expr> outerNames = new HashMap<>();
    private final Map<Expr, Integer> captured = new LinkedHashMap<>();
    private final List<Relation> relations = new ArrayList<>();

    /**
     * {@code shadowed} collects possibly ambiguous names, with their positions. With {@code captures}, the scope may
     * read any column of the outer row.
     */
    FromScope(SqlText text, @Nullable FromScope outer, Map<Shadow, Integer> shadowed, boolean captures) {
        this.captures = captures;
        this.text = text;
        this.outer = outer;
        this.shadowed = shadowed;
    }

    static String lowerCase(Expr column) {
        return column.name().toLowerCase(Locale.ROOT);
    }

    static Set<String> excluded(Expr star) {
        return star.args().stream().map(Expr::name).collect(Collectors.toUnmodifiableSet());
    }

    void add(Relation relation, int position) {
        if (!relation.alias.isEmpty() && table(relation.alias) != null) {
            throw text.error(position, "two tables are named " + Excerpt.of(relation.alias), "give one another alias");
        }
        relations.add(relation);
    }

    /** The column that a bare name stands for, or null. */
    @Nullable
    Expr find(Expr name) {
        if (outerNames.containsKey(name)) {
            return null;
        }
        return find(
                relations.stream()
                        .filter(table -> !table.hidden.contains(name.name()))
                        .toList(),
                name.name(),
                name);
    }

    @Nullable
    Expr find(List<Relation> tables, String name, Expr at) {
        List<Expr> fields = new ArrayList<>();
        List<Expr> stars = new ArrayList<>();
        for (Relation table : tables) {
            Optional.ofNullable(table.field(name)).ifPresent(fields::add);
            Optional.ofNullable(table.starWith(name)).ifPresent(stars::add);
        }
        boolean builtIn = name.equals("name") || name.equals("zone");
        if (fields.size() + (fields.isEmpty() || builtIn ? stars.size() : 0) > 1) {
            throw ambiguous(text, name, at.start());
        } else if (fields.isEmpty()) {
            return stars.isEmpty()
                    ? null
                    : Expr.leaf(Expr.Kind.COLUMN, name, stars.get(0).value(), at.start(), at.end());
        }
        stars.forEach(star -> shadowed.putIfAbsent(new Shadow(name, star.index()), at.start()));
        return fields.get(0).at(at);
    }

    static SqlException ambiguous(SqlText text, String name, int position) {
        return text.error(
                position,
                Excerpt.of(name) + " is ambiguous, since two tables have it",
                "put its table's name before it, or rename it in the subquery");
    }

    /** The column that {@code table.column} stands for, or null if the expression is something else. */
    @Nullable
    Expr qualified(Expr expr) {
        if (!isDotted(expr)) {
            return null;
        }
        Relation table = table(expr.arg(0).name());
        if (table == null) {
            return isOuter(expr) ? outerName(expr) : null;
        }
        String name = expr.arg(1).value().display().toLowerCase(Locale.ROOT);
        Expr column = find(List.of(table), name, expr);
        // In unnest(disks) AS disk, disk.size is a field of the column.
        if (column == null && table.field(table.alias) == null) {
            throw unknown(expr, List.of(table));
        }
        return column;
    }

    /** A NAME that stands for {@code table.column} of the outer query, for {@link #capture}. */
    private Expr outerName(Expr qualified) {
        if (!captures) {
            throw correlated(qualified);
        }
        Value table = new Value.Text(qualified.arg(0).name());
        Expr name = Expr.leaf(
                Expr.Kind.NAME, qualified.arg(1).value().display(), table, qualified.start(), qualified.end());
        outerNames.putIfAbsent(name, qualified);
        return name;
    }

    /** Refuses a name that no table here offers, unless it can be taken from the outer row. */
    void checkCapturable(Expr name) {
        if (!outerNames.containsKey(name) && !(captures && isOuter(name))) {
            throw isOuter(name) ? correlated(name) : unknown(name, relations);
        }
    }

    /** Reads a name that no table here offers from the outer row. */
    Eval capture(Expr name) {
        checkCapturable(name);
        int index = captured.computeIfAbsent(outerNames.getOrDefault(name, name), absent -> captured.size());
        return context -> context.argument(index);
    }

    /** What has been captured, in order, as expressions of the outer query. */
    List<Expr> captured() {
        return List.copyOf(captured.keySet());
    }

    /**
     * Whether a bare name that could be an attribute here is also a declared column of the query just outside. One that
     * a star there excludes is known to be an attribute.
     */
    boolean isOuterField(Expr name) {
        return name.kind() == Expr.Kind.NAME
                && outer != null
                && outer.declares(name.name())
                && !outer.excludes(name.name())
                && !declares(name.name());
    }

    /**
     * Records that the name was resolved to the outer query's column, which is ambiguous if a host has an attribute of
     * that name.
     */
    void shadow(Expr name) {
        relations.stream()
                .map(table -> table.starWith(name.name()))
                .filter(Objects::nonNull)
                .forEach(star -> shadowed.putIfAbsent(new Shadow(name.name(), star.index()), name.start()));
    }

    /** A NAME that can only be captured, for one that {@link #isOuterField}. */
    Expr asOuter(Expr field) {
        Expr name = Expr.leaf(Expr.Kind.NAME, field.name(), Value.Bool.TRUE, field.start(), field.end());
        outerNames.putIfAbsent(name, field);
        return name;
    }

    private boolean declares(String name) {
        return relations.stream().anyMatch(table -> table.field(name) != null);
    }

    private boolean excludes(String name) {
        return relations.stream()
                .flatMap(table -> table.stars.values().stream())
                .anyMatch(excluded -> excluded.contains(name));
    }

    /** Whether the expression itself is a column of a query around this one. */
    boolean isOuter(Expr expr) {
        if (outer == null) {
            return false;
        } else if (isDotted(expr)) {
            String alias = expr.arg(0).name();
            return table(alias) == null && !declares(alias) && (outer.table(alias) != null || outer.isOuter(expr));
        }
        return expr.kind() == Expr.Kind.NAME
                && !offers(expr.name())
                && (outer.offers(expr.name()) || outer.isOuter(expr));
    }

    /** The columns that a star in the SELECT list stands for. */
    List<Expr> expand(Expr star) {
        boolean qualified = !star.args().isEmpty() && star.arg(0).kind() == Expr.Kind.NAME;
        List<Expr> without = star.args().subList(qualified ? 1 : 0, star.args().size());
        Relation only = qualified ? table(star.arg(0).name()) : null;
        if (qualified && only == null) {
            throw text.error(star, "there is no table " + Excerpt.of(star.arg(0).name()), "write * alone");
        }
        List<Expr> columns = new ArrayList<>();
        for (Relation table : only == null ? relations : List.of(only)) {
            Set<String> dropped = new TreeSet<>(qualified ? Set.of() : table.hidden);
            without.forEach(column -> dropped.add(column.name()));
            for (Expr column : table.columns) {
                if (column.kind() == Expr.Kind.STAR) {
                    Stream<Expr> more = dropped.stream().map(name -> Expr.column(name, star));
                    columns.add(column.withArgs(
                                    Stream.concat(column.args().stream(), more).toList())
                            .at(star));
                } else if (!dropped.contains(lowerCase(column))) {
                    columns.add(column.at(star));
                }
            }
        }
        if (columns.isEmpty()) {
            throw text.error(star, "* stands for no columns", relations.isEmpty() ? "add FROM hosts" : "exclude fewer");
        }
        return columns;
    }

    SqlException correlated(Expr at) {
        return text.error(
                at,
                "the subquery depends on " + text.quote(at)
                        + " of the outer query, in a way that would need every pair of rows",
                "relate the two only by equalities in WHERE, as in (SELECT avg(load) FROM hosts p WHERE p.role = h.role),"
                        + " or join to a subquery with GROUP BY and compare afterwards");
    }

    private SqlException unknown(Expr name, List<Relation> tables) {
        String known = tables.stream()
                .flatMap(table -> table.columns.stream())
                .limit(MAX_NAMES_IN_HINT)
                .map(column -> Excerpt.of(column.name()))
                .collect(Collectors.joining(", "));
        return text.error(
                name,
                "there is no column " + text.quote(name),
                tables.isEmpty() ? "add FROM hosts" : "the columns are " + known);
    }

    private boolean offers(String name) {
        return relations.stream().anyMatch(table -> table.field(name) != null || table.starWith(name) != null);
    }

    private @Nullable Relation table(String alias) {
        return relations.stream()
                .filter(table -> table.alias.equals(alias))
                .findFirst()
                .orElse(null);
    }

    private static boolean isDotted(Expr expr) {
        return expr.is(Expr.Kind.CALL, ".") && expr.arg(0).kind() == Expr.Kind.NAME;
    }
}
