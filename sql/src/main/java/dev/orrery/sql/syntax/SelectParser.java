package dev.orrery.sql.syntax;

import dev.orrery.api.Value;
import dev.orrery.api.internal.Excerpt;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Parses the clauses of a SELECT.
 *
 * <p>The parser is written by hand because every agent parses its standing queries as it starts, where a general SQL
 * parser alone costs a quarter of a second of CPU; because the dialect is DuckDB's, with its own operators and
 * precedence; and because a grammar that holds only what is supported cannot accept a clause and then ignore it. It
 * never backtracks, so its time is linear.
 */
public final class SelectParser {
    private static final Set<String> AFTER_LIST =
            Set.of("from", "where", "group", "having", "order", "limit", "offset", ";", ")");

    private final Tokens tokens;
    private final ExprParser expressions;
    private final FromParser tables;

    SelectParser(SqlText text, Tokens tokens) {
        this.tokens = tokens;
        this.expressions = new ExprParser(text, tokens);
        this.tables = new FromParser(tokens, expressions);
    }

    public static Select statement(SqlText text, Arguments arguments) {
        Tokens tokens = new Tokens(text, arguments);
        SelectParser parser = new SelectParser(text, tokens);
        Select select = parser.select();
        if (tokens.accept(";") && tokens.peek().type() != Token.Type.END) {
            throw tokens.error(tokens.peek().start(), "a second statement begins", "send one SELECT at a time");
        }
        parser.end("WHERE, GROUP BY, HAVING, ORDER BY and LIMIT, in that order, or the end");
        return select;
    }

    /** A bare condition, as the query for the names of the hosts that meet it. */
    public static Select condition(SqlText text, Arguments arguments) {
        SelectParser parser = new SelectParser(text, new Tokens(text, arguments));
        Expr where = parser.expressions.expression();
        parser.end("an operator, or the end of the condition");
        From hosts = From.of(new From.Named("hosts"), "hosts", where.start());
        return Select.simple(Expr.column("name", where), hosts, where, where.start(), where.end());
    }

    Select select() {
        tokens.countSelect();
        Token first = tokens.peek();
        List<Select.Definition> with = tokens.accept("with") ? definitions() : List.of();
        List<From> from = List.of();
        if (tokens.accept("values")) {
            from = List.of(From.of(tables.values(), "", first.start()));
        } else if (tokens.accept("from")) {
            from = tables.tables();
        }
        boolean distinct = false;
        List<Select.Item> items = List.of(new Select.Item(star(first), null));
        if (from.isEmpty() || tokens.peek().is("select")) {
            tokens.expect("select");
            distinct = distinct();
            items = list(this::item);
        }
        if (from.isEmpty() && tokens.accept("from")) {
            from = tables.tables();
        } else if (from.isEmpty() && !atEndOfList()) {
            throw tokens.unexpected("a comma, or FROM hosts");
        }
        Expr where = clause("where");
        List<Expr> groupBy = by("group") ? list(this::groupKey) : List.of();
        Expr having = clause("having");
        List<SortKey> orderBy = by("order") ? list(() -> expressions.direction(allOrExpression())) : List.of();
        Expr offset = clause("offset");
        Expr limit = tokens.accept("limit", "all") ? null : clause("limit");
        if (offset == null) {
            offset = clause("offset");
        }
        return new Select(
                with,
                distinct,
                items,
                from,
                where,
                groupBy,
                having,
                orderBy,
                limit,
                offset,
                first.start(),
                tokens.end());
    }

    private List<Select.Definition> definitions() {
        if (tokens.peek().is("recursive") && !tokens.peek(1).is("as")) {
            throw tokens.error(
                    tokens.peek().start(), "WITH RECURSIVE is not supported", "write each step as a table of its own");
        }
        Map<String, Select.Definition> definitions = new LinkedHashMap<>();
        do {
            int start = tokens.peek().start();
            String name = tokens.lowerCaseName("a name for the table");
            List<String> columns = tables.columnNames();
            tokens.expect("as");
            if (!tokens.accept("materialized")) {
                tokens.accept("not", "materialized");
            }
            if (definitions.put(name, new Select.Definition(name, columns, expressions.parenthesizedSelect()))
                    != null) {
                throw tokens.error(start, "WITH defines " + Excerpt.of(name) + " twice", "rename one");
            }
        } while (tokens.accept(","));
        return List.copyOf(definitions.values());
    }

    private boolean distinct() {
        if (tokens.peek().is("distinct") && tokens.peek(1).is("on")) {
            throw tokens.error(
                    tokens.peek().start(), "DISTINCT ON is not supported", "use GROUP BY with arg_min or arg_max");
        }
        return !tokens.accept("all") && tokens.accept("distinct");
    }

    private Select.Item item() {
        Token first = tokens.peek();
        List<Expr> starArgs = new ArrayList<>();
        if (tokens.atName() && tokens.peek(1).is(".") && tokens.peek(2).is("*")) {
            starArgs.add(
                    Expr.leaf(Expr.Kind.NAME, tokens.lowerCaseName("a table"), Value.NULL, first.start(), first.end()));
            tokens.take();
        }
        if (!tokens.accept("*")) {
            return expressionItem();
        }
        if (tokens.accept("exclude")) {
            boolean several = tokens.accept("(");
            do {
                starArgs.add(Expr.column(tokens.lowerCaseName("a column"), star(first)));
            } while (several && tokens.accept(","));
            if (several) {
                tokens.expect(")");
            }
        }
        return new Select.Item(star(first).withArgs(starArgs), null);
    }

    private Select.Item expressionItem() {
        int taken = tokens.arguments().taken();
        Expr expr = expressions.expression();
        if (tokens.accept("as") || tokens.atName()) {
            return new Select.Item(expr, tokens.name("a name for the column"));
        } else if (tokens.arguments().taken() > taken && !expr.is(Expr.Kind.CALL, ".")) {
            tokens.arguments().keepTitle(expr, tokens.end());
        }
        return new Select.Item(expr, null);
    }

    private Expr groupKey() {
        Token first = tokens.peek();
        boolean sets = first.is("grouping") && tokens.peek(1).is("sets");
        if (sets || ((first.is("rollup") || first.is("cube")) && tokens.peek(1).is("("))) {
            throw tokens.error(
                    first.start(), "ROLLUP, CUBE and GROUPING SETS are not supported", "run a query for each grouping");
        }
        return allOrExpression();
    }

    private Expr allOrExpression() {
        int taken = tokens.arguments().taken();
        Expr key = tokens.peek().is("all") ? star(tokens.take()) : expressions.expression();
        if (key.kind() == Expr.Kind.LITERAL && tokens.arguments().taken() > taken) {
            throw tokens.error(key.start(), "a parameter is a value, and cannot choose a column", "name the column");
        }
        return key;
    }

    private boolean by(String keyword) {
        if (!tokens.accept(keyword)) {
            return false;
        }
        tokens.expect("by");
        return true;
    }

    private @Nullable Expr clause(String keyword) {
        return tokens.accept(keyword) ? expressions.expression() : null;
    }

    /** Items between commas. As in DuckDB, the last may have one too. */
    private <T> List<T> list(Supplier<T> item) {
        List<T> items = new ArrayList<>();
        do {
            items.add(item.get());
        } while (tokens.accept(",") && !atEndOfList());
        return items;
    }

    private boolean atEndOfList() {
        return tokens.peek().type() == Token.Type.END
                || AFTER_LIST.contains(tokens.peek().bare());
    }

    private void end(String expected) {
        if (tokens.peek().type() != Token.Type.END) {
            throw tokens.unexpected(expected);
        }
        tokens.arguments().checkAllUsed();
    }

    private static Expr star(Token at) {
        return Expr.node(Expr.Kind.STAR, "*", List.of(), at.start(), at.end());
    }
}
