package dev.orrery.sql.syntax;

import dev.orrery.api.SqlException;
import dev.orrery.api.Value;
import dev.orrery.api.internal.Excerpt;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A cursor over a query's tokens, which explains the token that it did not expect. */
final class Tokens {
    private static final Set<String> RESERVED = Set.of(
            ("all and any as asc between case cast collate cross desc distinct else end except false fetch from full glob group "
                            + "having ilike in inner intersect into is isnull join left like limit natural not notnull null offset on or order "
                            + "qualify right select similar tablesample then true union using when where window with")
                    .split(" "));

    private static final Set<String> STARTS_SELECT = Set.of("select", "from", "with", "values");
    private static final int MAX_SELECTS = 64;

    private final SqlText text;
    private final List<Token> tokens;
    private final Arguments arguments;
    private int next;
    private int depth;
    private int selects;

    Tokens(SqlText text, Arguments arguments) {
        this.text = text;
        this.arguments = arguments;
        this.tokens = Lexer.tokens(text);
    }

    Arguments arguments() {
        return arguments;
    }

    /** Takes a parameter, and gives its value. */
    Value parameter() {
        Token before = tokens.get(Math.max(0, next - 1));
        return arguments.parameter(take(), before.is("-") || before.is("interval"));
    }

    /** Goes one expression deeper, until {@link #ascend}. */
    void descend() {
        Expr.checkDepth(++depth, text, peek().start());
    }

    void ascend() {
        depth--;
    }

    void countSelect() {
        if (++selects > MAX_SELECTS) {
            throw error(
                    peek().start(), "the query has more than the limit of " + MAX_SELECTS + " SELECTs", "simplify it");
        }
    }

    /**
     * Whether a SELECT starts that many tokens ahead. The word VALUES alone does not decide it, since it may name an
     * attribute.
     */
    boolean atSelect(int ahead) {
        return STARTS_SELECT.contains(peek(ahead).bare())
                && (!peek(ahead).is("values") || peek(ahead + 1).is("("));
    }

    Token peek() {
        return peek(0);
    }

    Token peek(int ahead) {
        return tokens.get(Math.min(next + ahead, tokens.size() - 1));
    }

    Token take() {
        Token token = peek();
        next++;
        return token;
    }

    /** Takes the given keywords or symbols if they all come next. */
    boolean accept(String... expected) {
        for (int i = 0; i < expected.length; i++) {
            if (!peek(i).is(expected[i])) {
                return false;
            }
        }
        next += expected.length;
        return true;
    }

    void expect(String expected) {
        if (!accept(expected)) {
            throw unexpected(
                    Character.isLetter(expected.charAt(0))
                            ? expected.toUpperCase(Locale.ROOT)
                            : "\"" + expected + "\"");
        }
    }

    /** Where the last token taken ends. */
    int end() {
        return tokens.get(next - 1).end();
    }

    boolean atName() {
        return peek().type() == Token.Type.QUOTED
                || (peek().type() == Token.Type.WORD && !RESERVED.contains(peek().text()));
    }

    /** Takes a name, which may be a keyword, and gives it in the case that it was written in. */
    String name(String what) {
        Token token = peek();
        if (token.type() != Token.Type.WORD && token.type() != Token.Type.QUOTED) {
            throw unexpected(what);
        }
        next++;
        return token.type() == Token.Type.QUOTED ? token.text() : written(token);
    }

    String lowerCaseName(String what) {
        return name(what).toLowerCase(Locale.ROOT);
    }

    SqlException error(int position, String cause, String hint) {
        return text.error(position, cause, hint);
    }

    SqlException unexpected(String expected) {
        Token token = peek();
        SqlException unsupported = unsupported(token);
        if (unsupported != null) {
            return unsupported;
        }
        if (token.type() == Token.Type.END) {
            return error(token.start(), "the SQL ends too soon", "expected " + expected);
        }
        String found = Excerpt.of(written(token));
        String hint = RESERVED.contains(token.bare()) ? " (if it names an attribute, write \"" + found + "\")" : "";
        return error(
                token.start(),
                "unexpected " + (token.type() == Token.Type.SYMBOL ? "\"" + found + "\"" : found),
                "expected " + expected + hint);
    }

    private @Nullable SqlException unsupported(Token token) {
        int at = token.start();
        return switch (token.bare()) {
            case "right", "full" ->
                error(at, "RIGHT and FULL joins are not supported", "swap the tables, and use LEFT JOIN");
            case "natural", "asof", "positional" ->
                error(at, "this kind of join is not supported", "use JOIN with ON or USING");
            case "semi", "anti" -> error(at, "SEMI and ANTI joins are not supported", "use EXISTS or NOT EXISTS");
            case "union", "intersect", "except" ->
                error(
                        at,
                        "UNION, INTERSECT and EXCEPT are not supported",
                        "combine the conditions with OR, AND or FILTER");
            case "select" -> error(at, "a SELECT is out of place", "put a subquery in parentheses of its own");
            case "over", "window", "qualify" ->
                error(
                        at,
                        "window functions are not supported",
                        "for the top few of each group, use arg_max(name, x, n)");
            case "within" ->
                error(at, "WITHIN GROUP is only for percentiles and mode", "put ORDER BY inside the parentheses");
            case "using", "tablesample" -> error(at, "sampling is not supported", "use LIMIT");
            case "fetch" -> error(at, "FETCH is not supported", "use LIMIT");
            case "collate" -> error(at, "COLLATE is not supported", "use lower(x) to ignore case");
            case "glob" -> error(at, "GLOB is not supported", "use LIKE or regexp_matches");
            case "any", "all" ->
                error(at, "ANY and ALL are not supported", "use IN, or compare with the min or max of the values");
            case "insert", "update", "delete", "create", "drop", "alter" ->
                error(at, "only SELECT is supported", "each host changes its own attributes, with orrery set");
            default -> null;
        };
    }

    private String written(Token token) {
        return text.sql().substring(token.start(), token.end());
    }
}
