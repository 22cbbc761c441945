package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.sql.syntax.Expr;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Comparison across types. A number or boolean equals the text that spells it, since it may have been meant as text. */
final class Comparisons {
    private Comparisons() {}

    static @Nullable Scalar find(Expr call) {
        return switch (call.name()) {
            case "=" -> Scalar.of(2, args -> Value.Bool.of(equal(args)));
            case "<>" -> Scalar.of(2, args -> Value.Bool.of(!equal(args)));
            case "<" -> ordering(call, order -> order < 0);
            case "<=" -> ordering(call, order -> order <= 0);
            case ">" -> ordering(call, order -> order > 0);
            case ">=" -> ordering(call, order -> order >= 0);
            case "is null" ->
                Scalar.of(1, args -> Value.Bool.of(args.get(0).isNull()))
                        .seeingNulls()
                        .inConstantTime();
            case "is same" ->
                Scalar.of(2, args -> Value.Bool.of(same(args.get(0), args.get(1), args.context())))
                        .seeingNulls();
            case "in" -> Scalar.of(2, Scalar.MANY, Comparisons::in).seeingNulls();
            case "nullif" -> Scalar.of(2, Comparisons::nullIf).seeingNulls();
            case "least" ->
                Scalar.of(1, Scalar.MANY, args -> extreme(args.all(), -1, args.context()))
                        .seeingNulls();
            case "greatest" ->
                Scalar.of(1, Scalar.MANY, args -> extreme(args.all(), 1, args.context()))
                        .seeingNulls();
            default -> null;
        };
    }

    /** Equality in which NULL is a value, and types that cannot be compared simply differ. */
    static boolean same(Value left, Value right, Context context) {
        if (isSpelling(left, right)) {
            context.spend(Context.ITEM_STEPS);
            return left.display().equals(right.display());
        }
        return Order.byValue(beside(left, right, context), beside(right, left, context)) == 0;
    }

    /** A hash that is equal for values that are the {@link #same}, except for a time and the text that spells it. */
    static int hash(Value value) {
        if (value instanceof Value.Numeric number) {
            return Double.hashCode(number.doubleValue() + 0.0);
        } else if (value instanceof Value.Text text) {
            Value spelled = Value.parse(text.value());
            return spelled instanceof Value.Text ? text.hashCode() : hash(spelled);
        } else if (value instanceof Value.Array array) {
            return array.items().stream().mapToInt(Comparisons::hash).reduce(1, (sum, item) -> 31 * sum + item);
        } else if (value instanceof Value.Obj object) {
            return object.fields().values().stream().mapToInt(Comparisons::hash).sum();
        }
        return Times.isTime(value)
                ? Long.hashCode(Times.micros(value))
                : value.display().hashCode();
    }

    /** The greatest value if the sign is positive, else the least, ignoring NULLs. */
    static Value extreme(List<Value> values, int sign, Context context) {
        Value best = Value.NULL;
        for (Value value : values) {
            context.spend(Context.ITEM_STEPS / 2);
            if (best.isNull()
                    || (!value.isNull()
                            && Integer.signum(order(value, context.spendOn(best), false, context)) == sign)) {
                best = value;
            }
        }
        return best;
    }

    private static Scalar ordering(Expr call, IntPredicate holds) {
        boolean againstText =
                call.arg(0).value() instanceof Value.Text || call.arg(1).value() instanceof Value.Text;
        return Scalar.of(
                2, args -> Value.Bool.of(holds.test(order(args.get(0), args.get(1), againstText, args.context()))));
    }

    private static boolean equal(Args args) {
        Value left = beside(args.get(0), args.get(1), args.context());
        Value right = beside(args.get(1), left, args.context());
        if (Order.Rank.of(left) != Order.Rank.of(right) && !isSpelling(left, right)) {
            throw incomparable(left, right);
        }
        return same(left, right, args.context());
    }

    /** Converts text to the time that it spells, if the other value is a time. */
    private static Value beside(Value value, Value other, Context context) {
        return Times.isTime(other) ? Times.read(value, context) : value;
    }

    /**
     * Compares two values. {@code againstText} means that the query compares with text, so a number may be compared by
     * its spelling.
     */
    static int order(Value left, Value right, boolean againstText, Context context) {
        if (Order.Rank.of(left) == Order.Rank.of(right)) {
            return Order.byValue(left, right);
        }
        if (Times.isTime(left) || Times.isTime(right)) {
            Value first = Times.read(left, context);
            Value second = Times.read(right, context);
            if (Order.Rank.of(first) == Order.Rank.of(second)) {
                return Order.byValue(first, second);
            }
        } else if (isSpelling(left, right)) {
            Value first = spelled(left, context);
            Value second = spelled(right, context);
            boolean alike = Order.Rank.of(first) == Order.Rank.of(second);
            int order = alike ? Order.byValue(first, second) : 0;
            if (alike || againstText) {
                return order == 0 ? Order.text(left.display(), right.display()) : order;
            }
        }
        throw incomparable(left, right);
    }

    /** The number or boolean that text spells, or else the value itself. */
    private static Value spelled(Value value, Context context) {
        Value parsed = value instanceof Value.Text text ? Value.parse(text.value()) : value;
        context.spend(parsed instanceof Value.Real ? Casts.stepsToParse(value) : Context.ITEM_STEPS);
        return parsed;
    }

    /** Whether one is text and the other a number or boolean. */
    private static boolean isSpelling(Value left, Value right) {
        Value other = left instanceof Value.Text ? right : left;
        return (left instanceof Value.Text || right instanceof Value.Text)
                && (other instanceof Value.Numeric || other instanceof Value.Bool);
    }

    private static boolean isTimeAndText(Value left, Value right) {
        return left instanceof Value.Text ? Times.isTime(right) : right instanceof Value.Text && Times.isTime(left);
    }

    private static InvalidValue incomparable(Value left, Value right) {
        boolean epoch = (left instanceof Value.Numeric && right instanceof Value.Timestamp)
                || (left instanceof Value.Timestamp && right instanceof Value.Numeric);
        return new InvalidValue(InvalidValue.show(left) + " cannot be compared with " + InvalidValue.show(right)
                + (epoch ? "; use to_timestamp(seconds) or epoch_ms(millis)" : ""));
    }

    static Value in(Args args) {
        Value needle = args.get(0);
        Value result = needle.isNull() ? Value.NULL : Value.Bool.FALSE;
        boolean comparable = false;
        for (int i = 1; i < args.count() && !needle.isNull(); i++) {
            Value item = args.get(i);
            if (item.isNull()) {
                result = Value.NULL;
            } else if (same(args.context().spendOn(needle), item, args.context())) {
                return Value.Bool.TRUE;
            }
            comparable |= Order.Rank.of(needle) == Order.Rank.of(item)
                    || isSpelling(needle, item)
                    || isTimeAndText(needle, item);
        }
        if (!comparable && !result.isNull()) {
            throw incomparable(needle, args.get(1));
        }
        return result;
    }

    private static Value nullIf(Args args) {
        return same(args.get(0), args.get(1), args.context()) ? Value.NULL : args.get(0);
    }
}
