package dev.orrery.sql.syntax;

import dev.orrery.api.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Parses a FROM clause: tables and their joins. */
final class FromParser {
    private static final Set<String> OTHER_JOINS = Set.of("semi", "anti", "asof", "positional");

    private final Tokens tokens;
    private final ExprParser expressions;

    FromParser(Tokens tokens, ExprParser expressions) {
        this.tokens = tokens;
        this.expressions = expressions;
    }

    /** Parses from after FROM. */
    List<From> tables() {
        List<From> tables = new ArrayList<>(List.of(table()));
        while (true) {
            if (tokens.accept(",") || tokens.accept("cross", "join")) {
                tables.add(table());
            } else if (tokens.accept("join") || tokens.accept("inner", "join")) {
                tables.add(table().joined(condition(false)));
            } else if (tokens.accept("left", "join") || tokens.accept("left", "outer", "join")) {
                tables.add(table().joined(condition(true)));
            } else {
                return tables;
            }
        }
    }

    /** Parses from after VALUES. */
    From.Values values() {
        int start = tokens.peek().start();
        List<Expr> rows = new ArrayList<>();
        do {
            int rowStart = tokens.peek().start();
            tokens.expect("(");
            List<Expr> cells = expressions.listUntil(")");
            if (cells.isEmpty()
                    || (!rows.isEmpty() && cells.size() != rows.get(0).args().size())) {
                throw tokens.error(
                        rowStart,
                        "a row of VALUES has " + cells.size() + (cells.size() == 1 ? " value" : " values"),
                        "give every row the same number, and at least one");
            }
            rows.add(Expr.node(Expr.Kind.CALL, "list_value", cells, rowStart, tokens.end()));
        } while (tokens.accept(",") && tokens.peek().is("("));
        Expr table = Expr.node(Expr.Kind.CALL, "list_value", rows, start, tokens.end());
        return new From.Values(table, rows.get(0).args().size());
    }

    /** Names in parentheses, if they come next. */
    List<String> columnNames() {
        List<String> names = new ArrayList<>();
        if (tokens.accept("(")) {
            do {
                names.add(tokens.name("a column"));
            } while (tokens.accept(","));
            tokens.expect(")");
        }
        return names;
    }

    private From table() {
        tokens.accept("lateral");
        int start = tokens.peek().start();
        From.Input input;
        String alias = "";
        if (tokens.accept("unnest", "(")) {
            Expr list = expressions.expression();
            tokens.expect(")");
            input = new From.Unnest(list, tokens.accept("with", "ordinality"));
        } else if (tokens.peek().is("(") && tokens.atSelect(1)) {
            input = new From.Derived(expressions.parenthesizedSelect());
        } else if (tokens.atName() && tokens.peek(1).is("(")) {
            throw tokens.error(
                    start, "UNNEST is the only function that gives a table", "use unnest([1, 2, 3]) or VALUES");
        } else if (tokens.atName()) {
            alias = tokens.lowerCaseName("a table");
            input = new From.Named(alias);
        } else {
            throw tokens.unexpected("hosts, children, a table of WITH, UNNEST(list) or a subquery in parentheses");
        }
        if (tokens.accept("as")
                || (tokens.atName() && !OTHER_JOINS.contains(tokens.peek().bare()))) {
            return new From(input, tokens.lowerCaseName("a name for the table"), columnNames(), From.Join.CROSS, start);
        }
        return From.of(input, alias, start);
    }

    private From.Join condition(boolean left) {
        if (tokens.accept("on")) {
            return new From.Join(left, expressions.expression(), List.of());
        } else if (!tokens.accept("using", "(")) {
            throw tokens.unexpected("ON or USING");
        }
        List<Expr> names = new ArrayList<>();
        do {
            int start = tokens.peek().start();
            names.add(Expr.leaf(Expr.Kind.NAME, tokens.lowerCaseName("a column"), Value.NULL, start, tokens.end()));
        } while (tokens.accept(","));
        tokens.expect(")");
        return new From.Join(left, null, names);
    }
}
