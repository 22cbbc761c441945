package dev.orrery.sql.syntax;

import dev.orrery.api.Value;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Parses what operators apply to: literals, names, calls and CASE, with their subscripts, fields and casts. */
final class OperandParser {
    private static final Set<String> KEYWORD_FUNCTIONS = Set.of("left", "right", "cast");
    private static final Set<String> ORDERED_SETS = Set.of("percentile_cont", "percentile_disc", "mode");
    private static final int MAX_DECIMAL_DIGITS = 38;

    private final SqlText text;
    private final Tokens tokens;
    private final ExprParser expressions;
    private final TimeParser times;
    private final List<String> lambdaParameters = new ArrayList<>();

    OperandParser(SqlText text, Tokens tokens, ExprParser expressions) {
        this.text = text;
        this.tokens = tokens;
        this.expressions = expressions;
        this.times = new TimeParser(tokens, expressions, this);
    }

    Expr operand() {
        Expr operand = primary();
        int start = operand.start();
        while (true) {
            if (tokens.accept("::")) {
                operand = cast(operand, start);
            } else if (tokens.accept("[")) {
                operand = subscript(operand);
            } else if (tokens.accept(".")) {
                Expr field = constant(new Value.Text(tokens.name("a field")), start);
                if (tokens.peek().is("(")) {
                    throw tokens.error(start, "calls cannot be chained with a dot", "write f(x) for x.f()");
                }
                operand = call(".", start, List.of(operand, field));
            } else if (tokens.accept("->")) {
                operand = call("json_extract", start, List.of(operand, primary()));
            } else if (tokens.accept("->>")) {
                operand = call("json_extract_string", start, List.of(operand, primary()));
            } else {
                return operand;
            }
        }
    }

    /** Whether a number comes next. A minus sign is part of it, since otherwise the smallest integer would overflow. */
    boolean atNumber() {
        return tokens.peek(tokens.peek().is("-") ? 1 : 0).type() == Token.Type.NUMBER;
    }

    Expr call(String name, int start, List<Expr> args) {
        return Expr.node(Expr.Kind.CALL, name, args, start, tokens.end()).checked(text);
    }

    Expr constant(Value value, int start) {
        return Expr.leaf(Expr.Kind.LITERAL, "", value, start, tokens.end());
    }

    List<Expr> listUntil(String closing) {
        List<Expr> items = new ArrayList<>();
        while (!tokens.accept(closing)) {
            items.add(expressions.expression());
            commaUnless(closing);
        }
        return items;
    }

    private void commaUnless(String closing) {
        if (!tokens.peek().is(closing) && !tokens.accept(",")) {
            throw tokens.unexpected("a comma or \"" + closing + "\"");
        }
    }

    Expr primary() {
        int start = tokens.peek().start();
        if (atNumber()) {
            return number();
        } else if (tokens.peek().type() == Token.Type.STRING) {
            return constant(new Value.Text(tokens.take().text()), start);
        } else if (tokens.peek().type() == Token.Type.PARAMETER) {
            return constant(tokens.parameter(), start);
        } else if (tokens.accept("null")) {
            return constant(Value.NULL, start);
        } else if (tokens.peek().is("true") || tokens.peek().is("false")) {
            return constant(Value.Bool.of(tokens.take().is("true")), start);
        } else if (tokens.peek().is("(")) {
            return parenthesized(start);
        } else if (tokens.accept("[") || tokens.accept("array", "[")) {
            return call("list_value", start, listUntil("]"));
        } else if (tokens.accept("{")) {
            return object(start);
        } else if (tokens.accept("case")) {
            return caseOf(start);
        }
        Expr time = times.operand();
        return time == null ? named(start) : time;
    }

    private Expr parenthesized(int start) {
        if (tokens.atSelect(1)) {
            return expressions.subquery(Expr.VALUE, start, List.of());
        }
        tokens.take();
        Expr inner = expressions.expression();
        if (tokens.peek().is(",")) {
            throw tokens.error(start, "rows of several values are not supported", "use a list, such as [a, b]");
        }
        tokens.expect(")");
        return inner.spanning(start, tokens.end());
    }

    private Expr named(int start) {
        Token first = tokens.peek();
        boolean called = first.type() == Token.Type.WORD && tokens.peek(1).is("(");
        if (called && tokens.accept("exists")) {
            return expressions.subquery(Expr.EXISTS, start, List.of());
        } else if (called && (tokens.atName() || KEYWORD_FUNCTIONS.contains(first.text()))) {
            tokens.accept(first.text(), "(");
            return function(first.text(), start);
        }
        if (!tokens.atName()) {
            throw tokens.unexpected("an expression");
        }
        String name = tokens.lowerCaseName("a column");
        if (tokens.peek().type() == Token.Type.STRING) {
            throw tokens.error(
                    start, "a name is followed by a literal", "an operator is missing; E'' strings are not supported");
        }
        int parameter = lambdaParameters.lastIndexOf(name);
        return parameter >= 0
                ? Expr.leaf(Expr.Kind.PARAMETER, "", new Value.Int(parameter), start, tokens.end())
                : Expr.leaf(Expr.Kind.NAME, name, Value.NULL, start, tokens.end());
    }

    private Expr number() {
        int start = tokens.peek().start();
        String sign = tokens.accept("-") ? "-" : "";
        String digits = tokens.take().text();
        boolean whole = digits.chars().allMatch(Character::isDigit);
        if (!Double.isFinite(Double.parseDouble(digits))) {
            throw tokens.error(start, "the number is too large", "a double reaches about 1.8e308");
        }
        // 1.10 keeps its spelling, as a DECIMAL does in DuckDB. 007, .5 and 1e3 do not.
        Value value = Value.parse(whole ? new BigInteger(sign + digits).toString() : sign + digits);
        boolean spelled = value instanceof Value.Numeric && !digits.contains("e") && !digits.contains("E");
        return constant(spelled ? value : new Value.Real(Double.parseDouble(sign + digits)), start);
    }

    private Expr object(int start) {
        List<Expr> args = new ArrayList<>();
        while (!tokens.accept("}")) {
            String key =
                    tokens.peek().type() == Token.Type.STRING ? tokens.take().text() : tokens.name("a key");
            args.add(constant(new Value.Text(key), start));
            tokens.expect(":");
            args.add(expressions.expression());
            commaUnless("}");
        }
        return call("json_object", start, args);
    }

    private Expr caseOf(int start) {
        Expr subject = tokens.peek().is("when") ? null : expressions.expression();
        List<Expr> args = new ArrayList<>();
        tokens.expect("when");
        do {
            Expr test = expressions.expression();
            args.add(subject == null ? test : call("=", start, List.of(subject, test)));
            tokens.expect("then");
            args.add(expressions.expression());
        } while (tokens.accept("when"));
        args.add(tokens.accept("else") ? expressions.expression() : constant(Value.NULL, start));
        tokens.expect("end");
        return call("case", start, args);
    }

    private Expr subscript(Expr operand) {
        int start = operand.start();
        Expr from = tokens.peek().is(":") ? constant(new Value.Int(1), start) : expressions.expression();
        if (!tokens.accept(":")) {
            tokens.expect("]");
            return call("list_extract", start, List.of(operand, from));
        }
        Expr to = tokens.peek().is("]") ? constant(new Value.Int(-1), start) : expressions.expression();
        tokens.expect("]");
        return call("list_slice", start, List.of(operand, from, to));
    }

    private Expr cast(Expr operand, int start) {
        int typeStart = tokens.peek().start();
        String type = tokens.accept("double", "precision") ? "double" : tokens.lowerCaseName("a type");
        if (type.equals("timestamp") && !tokens.accept("with", "time", "zone")) {
            tokens.accept("without", "time", "zone");
        }
        List<Expr> args = new ArrayList<>(List.of(operand));
        if (tokens.accept("(")) {
            args.addAll(listUntil(")"));
        }
        for (Expr size : args.subList(1, args.size())) {
            boolean decimal = !type.contains("char");
            if (!(size.value() instanceof Value.Int digits)
                    || digits.value() < 0
                    || (decimal && digits.value() > MAX_DECIMAL_DIGITS)) {
                throw tokens.error(
                        typeStart,
                        "the type has an invalid size",
                        "write it like DECIMAL(10, 2), with at most 38 digits");
            }
        }
        return call("::" + type + (tokens.accept("[", "]") ? "[]" : ""), start, args);
    }

    /** Parses from after the opening parenthesis. */
    private Expr function(String name, int start) {
        if (name.equals("cast") || name.equals("try_cast")) {
            Expr operand = expressions.expression();
            tokens.expect("as");
            Expr cast = cast(operand, start);
            tokens.expect(")");
            cast = cast.spanning(start, tokens.end());
            return name.equals("cast") ? cast : call("try", start, List.of(cast));
        } else if (name.equals("position")) {
            Expr needle = expressions.beforeIn();
            tokens.expect("in");
            Expr haystack = expressions.expression();
            tokens.expect(")");
            return call("strpos", start, List.of(haystack, needle));
        } else if (name.equals("trim")) {
            return trim(start);
        }
        List<Expr> args = name.equals("count") && tokens.accept("*", ")") ? new ArrayList<>() : arguments(name, start);
        if (ORDERED_SETS.contains(name) && tokens.accept("within", "group", "(", "order", "by")) {
            withinGroup(args);
        }
        if (tokens.accept("filter", "(")) {
            tokens.accept("where");
            args.add(
                    Expr.node(Expr.Kind.MODIFIER, Expr.FILTER, List.of(expressions.expression()), start, tokens.end()));
            tokens.expect(")");
        }
        if (tokens.peek().is("over") || tokens.peek().is("within")) {
            throw tokens.unexpected("the end of the call");
        }
        return call(name, start, args);
    }

    /** Makes the ordered expression the first argument. DESC stays, as a modifier. */
    private void withinGroup(List<Expr> args) {
        SortKey key = expressions.direction(expressions.expression());
        tokens.expect(")");
        args.add(0, key.expr());
        if (key.descending()) {
            args.add(key.toModifier());
        }
    }

    private List<Expr> arguments(String function, int start) {
        List<Expr> args = new ArrayList<>();
        if (tokens.accept(")")) {
            return args;
        }
        boolean distinct = !tokens.accept("all") && tokens.accept("distinct");
        args.add(argument());
        if (function.equals("substring") && tokens.accept("from")) {
            args.add(argument());
            if (tokens.accept("for")) {
                args.add(argument());
            }
        }
        while (tokens.accept(",")) {
            args.add(argument());
        }
        if (tokens.accept("order", "by")) {
            do {
                args.add(expressions.direction(expressions.expression()).toModifier());
            } while (tokens.accept(","));
        }
        if (distinct) {
            args.add(Expr.node(Expr.Kind.MODIFIER, Expr.DISTINCT, List.of(), start, tokens.end()));
        }
        if (!tokens.accept(")")) {
            throw tokens.unexpected("a comma or \")\"");
        }
        return args;
    }

    private Expr argument() {
        int start = tokens.peek().start();
        if (!tokens.peek().is("lambda") || !tokens.peek(2).is(":")) {
            return expressions.expression();
        }
        tokens.take();
        Expr parameter = constant(new Value.Int(lambdaParameters.size()), start);
        lambdaParameters.add(tokens.lowerCaseName("a parameter"));
        tokens.take();
        Expr body = expressions.expression();
        lambdaParameters.remove(lambdaParameters.size() - 1);
        return call("lambda:", start, List.of(parameter, body));
    }

    private Expr trim(int start) {
        String name = "trim";
        if (tokens.accept("leading")) {
            name = "ltrim";
        } else if (tokens.accept("trailing")) {
            name = "rtrim";
        } else {
            tokens.accept("both");
        }
        List<Expr> args = new ArrayList<>();
        tokens.accept("from");
        args.add(expressions.expression());
        if (tokens.accept("from")) {
            args.add(0, expressions.expression());
        } else if (tokens.accept(",")) {
            args.add(expressions.expression());
        }
        tokens.expect(")");
        return call(name, start, args);
    }
}
