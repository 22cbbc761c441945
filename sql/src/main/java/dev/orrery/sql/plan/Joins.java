package dev.orrery.sql.plan;

import dev.orrery.api.Value;
import dev.orrery.sql.syntax.Expr;
import dev.orrery.sql.syntax.From;
import dev.orrery.sql.syntax.Select;
import dev.orrery.sql.syntax.SortKey;
import dev.orrery.sql.syntax.SqlText;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns one FROM clause into the steps of an {@link Input} and the names of a {@link FromScope}. A subquery that has rows
 * for each host adds its own steps; any other becomes a block, whose table is joined.
 */
final class Joins {
    private final Planning planning;
    private final SqlText text;
    private final Input input;
    private final Definitions definitions;
    private final FromScope scope;
    private final NameResolver names;
    private final SubqueryPlanner subqueries;

    /** Adds the SELECT's tables to the input. With {@code captures}, it may use the outer row freely. */
    Joins(
            Planning planning,
            Input input,
            Select select,
            Definitions around,
            @Nullable FromScope outer,
            boolean captures) {
        this.planning = planning;
        this.text = planning.text;
        this.input = input;
        this.definitions = around.inside(select);
        this.scope = new FromScope(text, outer, input.shadowed(), captures);
        this.names = new NameResolver(text, scope);
        this.subqueries = new SubqueryPlanner(planning, definitions, scope);
        planning.countSelect(select.start());
        for (From from : select.from()) {
            add(from);
        }
    }

    Input input() {
        return input;
    }

    FromScope scope() {
        return scope;
    }

    /** The SELECT with its stars expanded. */
    Select expanded(Select select) {
        List<Select.Item> items = new ArrayList<>();
        for (Select.Item item : select.items()) {
            if (item.expr().kind() == Expr.Kind.STAR) {
                scope.expand(item.expr()).forEach(column -> items.add(new Select.Item(planning.counted(column), null)));
            } else {
                items.add(item);
            }
        }
        return select.withItems(items);
    }

    /** The SELECT with its subqueries planned. */
    Select prepared(Select select) {
        // BETWEEN and CASE repeat their subject, so even before aliases a short query can be a large tree.
        return select.map(expr -> subqueries.plan(planning.written(expr)));
    }

    private void add(From from) {
        From.Join join = from.join();
        int at = from.start();
        if (definitions.streams(from.input())) {
            if (join.left()) {
                input.add(Input.Outer.ENTER, at);
            }
            Expr on = declare(from, streamed(from));
            if (on != null) {
                input.add(new Input.Filter(on), at);
            }
            if (join.left()) {
                input.add(Input.Outer.MATCH, at);
            }
        } else if (from.input() instanceof From.Unnest unnest) {
            unnest(from, unnest);
        } else if (from.input() instanceof From.Values values) {
            Expr rows = resolved(values.rows());
            int first = input.allocate(values.width());
            declare(
                    from,
                    IntStream.range(0, values.width())
                            .mapToObj(i -> Input.field("col" + i, first + i, at))
                            .toList());
            input.add(new Input.Rows(rows, first), at);
        } else {
            joined(from);
        }
    }

    private void unnest(From from, From.Unnest unnest) {
        Expr list = resolved(unnest.list());
        int first = input.allocate(unnest.numbered() ? 2 : 1);
        List<Expr> columns = new ArrayList<>();
        columns.add(Input.field(from.alias().isEmpty() ? "unnest" : from.alias(), first, from.start()));
        if (unnest.numbered()) {
            columns.add(Input.field("ordinality", first + 1, from.start()));
        }
        Expr on = declare(from, columns);
        input.add(
                new Input.Unnest(
                        List.of(list), unnest.numbered(), first, from.join().left(), on),
                from.start());
    }

    private void joined(From from) {
        Definitions named = named(from);
        Block block = named == null
                ? planning.plan(((From.Derived) from.input()).select(), definitions, scope)
                : named.block(() -> planning.plan(named.definition().select(), named.earlier(), null));
        List<OutputClauses.Column> outputs = block.plan().finisher.columns();
        int first = input.allocate(outputs.size());
        List<Expr> columns = new ArrayList<>();
        for (OutputClauses.Column output : outputs) {
            Expr field = planning.counted(Input.field(output.name(), first + columns.size(), from.start()));
            Set<String> excluded = output.excluded();
            columns.add(excluded == null ? field : star(field.value(), new TreeSet<>(excluded), field));
        }
        Expr on = declare(
                from,
                named == null ? columns : renamed(columns, named.definition().columns(), from));
        input.add(
                new Input.Join(
                        block.number(), first, outputs.size(), from.join().left(), on),
                from.start());
    }

    private List<Expr> streamed(From from) {
        Definitions named = named(from);
        if (named != null) {
            List<Expr> columns = inlined(named.definition().select(), named.earlier(), null);
            return renamed(columns, named.definition().columns(), from);
        } else if (from.input() instanceof From.Named table) {
            planning.read(table.name(), from.start());
            input.addHosts(from.start());
            return List.of(star(Value.NULL, Set.of(), Input.field("", 0, from.start())));
        }
        return inlined(((From.Derived) from.input()).select(), definitions, scope);
    }

    private List<Expr> inlined(Select written, Definitions around, @Nullable FromScope outer) {
        Joins inner = new Joins(planning, input, written, around, outer, false);
        Select select = inner.prepared(inner.expanded(written));
        Selection selection = new Selection(planning, select, inner.names, input);
        if (selection.where() != null) {
            input.add(new Input.Filter(inner.known(selection.where())), select.start());
        }
        List<SortKey> order = selection.order();
        List<Expr> values = new ArrayList<>();
        List<Expr> columns = new ArrayList<>();
        int first = input.allocate(0);
        for (int i = 0; i < selection.items().size(); i++) {
            Expr item = selection.items().get(i);
            String title = inner.names.title(select.items().get(i));
            columns.add(item.kind() == Expr.Kind.STAR ? item : let(title, inner.known(item), values));
        }
        input.orderFirstBy(order.stream()
                .map(key -> key.on(let("", inner.known(key.expr()), values)))
                .toList());
        input.add(new Input.Let(values, first), select.start());
        return columns;
    }

    private Expr let(String name, Expr value, List<Expr> values) {
        values.add(value);
        return Input.field(name, input.allocate(1), value.start()).at(value);
    }

    /** Brings a table's columns into scope, and gives the condition that joins it. */
    private @Nullable Expr declare(From from, List<Expr> columns) {
        From.Join join = from.join();
        Set<String> merged = join.using().stream().map(Expr::name).collect(Collectors.toSet());
        FromScope.Relation table = new FromScope.Relation(from.alias(), renamed(columns, from.columns(), from), merged);
        List<Expr> equalities = new ArrayList<>();
        for (Expr name : join.using()) {
            Expr left = scope.find(name);
            Expr right = scope.find(List.of(table), name.name(), name);
            if (left == null || right == null) {
                throw text.error(name, "one side of the join has no column " + text.quote(name), "use ON");
            }
            equalities.add(name.call("=", left, right));
        }
        scope.add(table, from.start());
        Expr on = join.on();
        if (on != null) {
            return resolved(on);
        }
        return equalities.isEmpty() ? null : equalities.get(0).call("and", equalities.toArray(Expr[]::new));
    }

    private List<Expr> renamed(List<Expr> columns, List<String> titles, From from) {
        List<Expr> renamed = new ArrayList<>(columns);
        for (int i = 0; i < titles.size(); i++) {
            if (i == columns.size() || columns.get(i).kind() == Expr.Kind.STAR) {
                throw text.error(
                        from.start(),
                        i == columns.size()
                                ? "the table is given more names than it has columns"
                                : "the columns of * cannot be renamed",
                        "give a name for each column that it selects");
            }
            renamed.set(i, Input.field(titles.get(i), columns.get(i).index(), from.start()));
        }
        return renamed;
    }

    private @Nullable Definitions named(From from) {
        return from.input() instanceof From.Named table ? definitions.find(table.name()) : null;
    }

    private Expr resolved(Expr expr) {
        return known(planning.counted(names.columns(subqueries.plan(planning.written(expr)))));
    }

    /** Refuses an unknown name now, while its scope is still available for the error message. */
    private Expr known(Expr expr) {
        if (expr.kind() == Expr.Kind.NAME) {
            scope.checkCapturable(expr);
        }
        expr.args().forEach(this::known);
        return expr;
    }

    private static Expr star(Value slot, Set<String> excluded, Expr at) {
        return Expr.leaf(Expr.Kind.STAR, "*", slot, at.start(), at.end())
                .withArgs(excluded.stream().map(name -> Expr.column(name, at)).toList());
    }
}
