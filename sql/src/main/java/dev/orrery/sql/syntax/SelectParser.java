package dev.orrery.sql.syntax;

import dev.orrery.sql.Query;
import dev.orrery.sql.Value;
import java.util.ArrayList;
import java.util.List;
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
            Set.of("from", "where", "group", "having", "order", "limit", "offset", ";");

    private final Tokens tokens;
    private final ExprParser expressions;
    private Query.Source source = Query.Source.HOSTS;
    private String table = "hosts";

    private SelectParser(SqlText text) {
        this.tokens = new Tokens(text);
        this.expressions = new ExprParser(text, tokens);
    }

    public static Select select(SqlText text) {
        return new SelectParser(text).statement();
    }

    /** A bare condition, as the query for the names of the hosts that meet it. */
    public static Select condition(SqlText text) {
        SelectParser parser = new SelectParser(text);
        Expr where = parser.expressions.expression();
        parser.end("an operator, or the end of the condition");
        List<Select.Item> name = List.of(new Select.Item(Expr.column("name", where), null));
        return new Select(false, name, parser.source, parser.table, where, List.of(), null, List.of(), null, null);
    }

    private Select statement() {
        Token first = tokens.peek();
        boolean fromFirst = tokens.accept("from");
        if (fromFirst) {
            from();
        }
        boolean distinct = false;
        List<Select.Item> items = List.of(new Select.Item(star(first), null));
        if (!fromFirst || tokens.peek().is("select")) {
            tokens.expect("select");
            distinct = distinct();
            items = list(this::item);
        }
        if (!fromFirst) {
            if (!tokens.accept("from")) {
                throw tokens.unexpected("a comma, or FROM hosts");
            }
            from();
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
        if (tokens.accept(";") && tokens.peek().type() != Token.Type.END) {
            throw tokens.error(tokens.peek().start(), "a second statement begins", "send one SELECT at a time");
        }
        end("WHERE, GROUP BY, HAVING, ORDER BY and LIMIT, in that order, or the end");
        return new Select(distinct, items, source, table, where, groupBy, having, orderBy, limit, offset);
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
            Expr expr = expressions.expression();
            return new Select.Item(
                    expr, tokens.accept("as") || tokens.atName() ? tokens.name("a name for the column") : null);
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

    private void from() {
        int start = tokens.peek().start();
        if (tokens.accept("(")) {
            throw tokens.unexpected("hosts or children");
        }
        table = tokens.lowerCaseName("hosts or children");
        source = switch (table) {
            case "hosts" -> Query.Source.HOSTS;
            case "children" -> Query.Source.CHILDREN;
            default ->
                throw tokens.error(start, "there is no table " + SqlText.excerpt(table), "use hosts or children");
        };
        if (tokens.accept("as") || tokens.atName()) {
            table = tokens.lowerCaseName("a name for the table");
        }
        if (tokens.peek().is(",")) {
            throw tokens.error(
                    tokens.peek().start(), "joins are not supported", "a query reads one table, hosts or children");
        }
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
        return tokens.peek().is("all") ? star(tokens.take()) : expressions.expression();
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
        } while (tokens.accept(",")
                && tokens.peek().type() != Token.Type.END
                && !AFTER_LIST.contains(tokens.peek().bare()));
        return items;
    }

    private void end(String expected) {
        if (tokens.peek().type() != Token.Type.END) {
            throw tokens.unexpected(expected);
        }
    }

    private static Expr star(Token at) {
        return Expr.node(Expr.Kind.STAR, "*", List.of(), at.start(), at.end());
    }
}
