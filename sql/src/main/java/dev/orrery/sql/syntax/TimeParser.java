package dev.orrery.sql.syntax;

import dev.orrery.api.Value;
import dev.orrery.api.internal.Unit;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses the operands that have to do with time and a syntax of their own. */
final class TimeParser {
    private static final Set<String> TYPES = Set.of("timestamp", "timestamptz", "datetime", "date");

    private final Tokens tokens;
    private final ExprParser expressions;
    private final OperandParser operands;

    TimeParser(Tokens tokens, ExprParser expressions, OperandParser operands) {
        this.tokens = tokens;
        this.expressions = expressions;
        this.operands = operands;
    }

    /** Null, with nothing taken, if something else comes next. An attribute may be named date or interval. */
    @Nullable
    Expr operand() {
        int start = tokens.peek().start();
        String word = tokens.peek().bare();
        Token second = tokens.peek(1);
        if (TYPES.contains(word) && second.type() == Token.Type.STRING) {
            tokens.take();
            return operands.call("::" + word, start, List.of(operands.primary()));
        } else if (word.equals("interval") && (second.isValue() || second.is("("))) {
            return interval(start);
        } else if (tokens.accept("extract", "(")) {
            return extract(start);
        }
        return switch (word) {
            case "now", "get_current_timestamp" -> tokens.accept(word, "(", ")") ? now(start, false) : null;
            case "today" -> tokens.accept(word, "(", ")") ? now(start, true) : null;
            case "current_timestamp", "current_date" -> {
                tokens.take();
                tokens.accept("(", ")");
                yield now(start, word.equals("current_date"));
            }
            default -> null;
        };
    }

    private Expr now(int start, boolean wholeDay) {
        return operands.constant(tokens.arguments().now(start, tokens.end(), wholeDay), start);
    }

    private Expr interval(int start) {
        tokens.take();
        boolean bareNumber = tokens.peek().type() == Token.Type.NUMBER;
        Expr amount = operands.primary();
        Unit unit = Unit.spelled(tokens.peek().bare());
        if (unit == null && bareNumber) {
            throw tokens.unexpected("a unit such as SECONDS, MINUTES, HOURS or DAYS");
        } else if (unit == null) {
            return operands.call("::interval", start, List.of(amount));
        }
        tokens.take();
        Expr count = amount.value() instanceof Value.Text ? amount.call("::double", amount) : amount;
        return operands.call("to_" + unit.name().toLowerCase(Locale.ROOT) + "s", start, List.of(count));
    }

    private Expr extract(int start) {
        String part =
                tokens.peek().type() == Token.Type.STRING ? tokens.take().text() : tokens.name("a part of a time");
        Expr name = operands.constant(new Value.Text(part), start);
        tokens.expect("from");
        Expr time = expressions.expression();
        tokens.expect(")");
        return operands.call("date_part", start, List.of(name, time));
    }
}
