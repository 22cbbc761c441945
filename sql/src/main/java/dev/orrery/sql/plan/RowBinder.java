package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.sql.eval.Compiler;
import dev.orrery.sql.eval.Eval;
import dev.orrery.sql.eval.WarningSites;
import dev.orrery.sql.fold.Aggregates;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gives a slot to each thing that a query reads from a host, and builds the {@link Layout} as it goes. */
final class RowBinder implements Compiler.Binder {
    private final SqlText text;
    private final WarningSites sites;
    private final FromScope scope;
    private final Input input;
    private final Compiler compiler;
    private final Map<String, Layout.Column> columns = new LinkedHashMap<>();
    private final List<Layout.Star> stars = new ArrayList<>();
    private final List<Layout.Ranked> ranked = new ArrayList<>();
    private final Map<Expr, Integer> rankedIndexes = new HashMap<>();
    private final Map<FromScope.Shadow, Integer> keptNames = new LinkedHashMap<>();
    private int flags = WarningData.FIRST_FREE_FLAG;

    RowBinder(Planning planning, WarningSites sites, FromScope scope, Input input) {
        this.text = planning.text;
        this.sites = sites;
        this.scope = scope;
        this.input = input;
        this.compiler = new Compiler(text, sites, planning.folding, planning.routines, this);
    }

    Compiler compiler() {
        return compiler;
    }

    @Override
    public @Nullable Eval bind(Expr expr) {
        if (expr.kind() == Expr.Kind.NAME) {
            return scope.capture(expr);
        } else if (expr.kind() == Expr.Kind.FIELD) {
            int slot = expr.index();
            int site = sites.of(expr);
            return context -> context.admit(site, context.slot(slot));
        } else if (expr.kind() == Expr.Kind.COLUMN) {
            return column(expr, true);
        } else if (expr.is(Expr.Kind.CALL, NameResolver.COLUMN_OR_ALIAS)) {
            Eval column = column(expr.arg(0), false);
            Eval alias = compiler.compile(expr.arg(1));
            return context -> {
                Value value = column.in(context);
                return value.isNull() ? alias.in(context) : value;
            };
        } else if (expr.kind() == Expr.Kind.STAR) {
            return star(expr);
        } else if (Aggregates.isAggregate(expr)) {
            throw text.error(
                    expr,
                    "the aggregate " + text.quote(expr) + " is out of place",
                    "WHERE, GROUP BY and other aggregates cannot hold one; to filter groups, use HAVING");
        }
        return null;
    }

    /** The index of an expression that is ordered. */
    int ranked(Expr expr) {
        Integer known = rankedIndexes.putIfAbsent(expr, ranked.size());
        if (known != null) {
            return known;
        }
        ranked.add(new Layout.Ranked(sites.of(expr), flags++));
        return ranked.size() - 1;
    }

    Layout layout() {
        List<Layout.Kept> kept = new ArrayList<>();
        keptNames.forEach((name, position) -> kept.add(kept(name, position, false)));
        input.shadowed().forEach((shadow, position) -> {
            if (shadow.star() >= 0) {
                kept.add(kept(shadow, position, true));
            } else {
                Layout.Column known = known(shadow.name(), position);
                columns.put(
                        shadow.name(),
                        new Layout.Column(
                                shadow.name(),
                                known.slot(),
                                position,
                                known.required(),
                                known.hasFlag(),
                                known.lacksFlag(),
                                true));
            }
        });
        return new Layout(
                List.copyOf(columns.values()),
                List.copyOf(stars),
                kept,
                List.copyOf(ranked),
                sites.descriptions(),
                flags,
                nextSlot(),
                input.isOuter());
    }

    private Layout.Kept kept(FromScope.Shadow name, int position, boolean shadowed) {
        Input.Join join = input.joinAt(name.star());
        return new Layout.Kept(name.name(), join.table(), name.star() - join.first(), position, shadowed);
    }

    private int nextSlot() {
        return input.width() + columns.size() + stars.size();
    }

    private Eval star(Expr star) {
        Set<String> excluded = FromScope.excluded(star);
        if (star.index() < 0) {
            int slot = nextSlot();
            stars.add(new Layout.Star(slot, excluded, sites.of(star)));
            return context -> context.slot(slot);
        }
        return context -> {
            Map<String, Value> fields =
                    new TreeMap<>(OutputClauses.fields(context.spendOn(context.slot(star.index()))));
            context.spend(64L * fields.size());
            fields.keySet().removeIf(excluded::contains);
            return new Value.Obj(fields);
        };
    }

    private Layout.Column known(String name, int position) {
        Layout.Column known = columns.get(name);
        return known == null
                ? new Layout.Column(name, nextSlot(), position, false, flags++, Layout.NO_FLAG, false)
                : known;
    }

    private Eval column(Expr expr, boolean required) {
        String name = expr.name();
        int site = sites.of(expr);
        if (expr.index() >= 0) {
            if (required) {
                keptNames.putIfAbsent(new FromScope.Shadow(name, expr.index()), expr.start());
            }
            return context -> {
                context.spend(name.length());
                return context.admit(
                        site, OutputClauses.fields(context.slot(expr.index())).getOrDefault(name, Value.NULL));
            };
        }
        Layout.Column known = known(name, expr.start());
        int slot = known.slot();
        boolean firstAlias = !required && known.lacksFlag() == Layout.NO_FLAG;
        columns.put(
                name,
                new Layout.Column(
                        name,
                        slot,
                        firstAlias ? expr.start() : known.position(),
                        required || known.required(),
                        known.hasFlag(),
                        firstAlias ? flags++ : known.lacksFlag(),
                        false));
        return context -> context.admit(site, context.slot(slot));
    }
}
