package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.function.DoubleBinaryOperator;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Arithmetic. Integers stay integers where DuckDB's do, and an overflow is an {@link InvalidValue}. StrictMath makes
 * all hosts agree.
 */
final class NumberFunctions {
    private static final Value ZERO = new Value.Int(0);
    private static final String OVERFLOW = "the result overflows a 64-bit integer";
    private static final int MAX_LONG_DIGITS = 19;

    private NumberFunctions() {}

    static @Nullable Scalar find(String name) {
        return switch (name) {
            case "+" -> Scalar.of(2, args -> sum(args, 1)).triedOn(ZERO);
            case "-" -> Scalar.of(2, args -> sum(args, -1)).triedOn(new Value.Real(0));
            case "*" -> Scalar.of(2, NumberFunctions::product).triedOn(ZERO);
            case "/" -> Scalar.of(2, NumberFunctions::ratio).triedOn(ZERO);
            case "//" -> arithmetic(NumberFunctions::quotient, NumberFunctions::divide);
            case "%", "mod" -> Scalar.of(2, NumberFunctions::remainder).triedOn(new Value.Real(0));
            case "unary +" -> Scalar.of(1, args -> keepingIntegers(args, DoubleUnaryOperator.identity()));
            case "unary -" -> Scalar.of(1, NumberFunctions::negate);
            case "abs" -> Scalar.of(1, NumberFunctions::abs);
            case "sign" -> Scalar.of(1, args -> new Value.Int((long) Math.signum(args.real(0))));
            case "&" -> bitwise((left, right) -> left & right);
            case "|" -> bitwise((left, right) -> left | right);
            case "xor" -> bitwise((left, right) -> left ^ right);
            case "<<" -> bitwise(NumberFunctions::shiftLeft);
            case ">>" -> bitwise((value, bits) -> bits < 0 || bits >= Long.SIZE ? 0 : value >> bits);
            case "unary ~" -> Scalar.of(1, args -> new Value.Int(~args.integer(0)));
            case "bit_count" -> Scalar.of(1, args -> new Value.Int(Long.bitCount(args.integer(0))));
            case "round" -> Scalar.of(1, 2, NumberFunctions::round).triedOn(ZERO);
            case "trunc" ->
                Scalar.of(1, args -> keepingIntegers(args, value -> Math.copySign(Math.floor(Math.abs(value)), value)));
            default -> findReal(name);
        };
    }

    private static @Nullable Scalar findReal(String name) {
        return switch (name) {
            case "floor" -> real(Math::floor);
            case "ceil", "ceiling" -> real(Math::ceil);
            case "sqrt" -> real(Math::sqrt);
            case "cbrt" -> real(StrictMath::cbrt);
            case "exp" -> real(StrictMath::exp);
            case "ln" -> real(StrictMath::log);
            case "log10" -> real(StrictMath::log10);
            case "log2" -> real(NumberFunctions::log2);
            case "log" -> Scalar.of(1, 2, NumberFunctions::log);
            case "pow", "power" -> Scalar.of(2, args -> new Value.Real(StrictMath.pow(args.real(0), args.real(1))));
            case "sin" -> real(StrictMath::sin);
            case "cos" -> real(StrictMath::cos);
            case "tan" -> real(StrictMath::tan);
            case "asin" -> real(StrictMath::asin);
            case "acos" -> real(StrictMath::acos);
            case "atan" -> real(StrictMath::atan);
            case "atan2" -> Scalar.of(2, args -> new Value.Real(StrictMath.atan2(args.real(0), args.real(1))));
            case "radians" -> real(Math::toRadians);
            case "degrees" -> real(Math::toDegrees);
            case "pi" -> Scalar.of(0, args -> new Value.Real(Math.PI));
            default -> null;
        };
    }

    static double halfAway(double value) {
        double whole = Math.floor(Math.abs(value));
        return Math.copySign(Math.abs(value) - whole >= 0.5 ? whole + 1 : whole, value);
    }

    static Value add(Value left, Value right) {
        return apply(left, right, Math::addExact, Double::sum);
    }

    private static Value sum(Args args, int sign) {
        Value left = args.get(0);
        Value right = args.get(1);
        if (!(left instanceof Value.Numeric && right instanceof Value.Numeric)) {
            return Times.add(left, right, sign, args.context());
        }
        return sign > 0 ? add(left, right) : apply(left, right, Math::subtractExact, (first, second) -> first - second);
    }

    private static Value product(Args args) {
        int side = args.get(0) instanceof Value.Interval ? 0 : 1;
        if (args.get(side) instanceof Value.Interval interval) {
            return args.get(1 - side) instanceof Value.Int factor
                    ? Times.times(interval, factor.value())
                    : Times.scaled(interval, args.real(1 - side));
        }
        return apply(args.get(0), args.get(1), Math::multiplyExact, (left, right) -> left * right);
    }

    /** For doubles, the time grows with the number of bits in the quotient. */
    private static Value remainder(Args args) {
        args.spend(Math.max(0, Math.getExponent(args.real(0)) - Math.getExponent(args.real(1))));
        return apply(
                args.get(0),
                args.get(1),
                (left, right) -> left % divisor(right),
                (left, right) -> left % divisor(right));
    }

    private static Value ratio(Args args) {
        return args.get(0) instanceof Value.Interval interval
                ? Times.scaled(interval, divide(1, args.real(1)))
                : new Value.Real(divide(args.real(0), args.real(1)));
    }

    private static Scalar arithmetic(LongBinaryOperator onIntegers, DoubleBinaryOperator onReals) {
        return Scalar.of(2, args -> apply(args.get(0), args.get(1), onIntegers, onReals))
                .triedOn(new Value.Real(0));
    }

    private static Value apply(Value left, Value right, LongBinaryOperator onIntegers, DoubleBinaryOperator onReals) {
        if (left instanceof Value.Int first && right instanceof Value.Int second) {
            try {
                return new Value.Int(onIntegers.applyAsLong(first.value(), second.value()));
            } catch (ArithmeticException e) {
                throw new InvalidValue(OVERFLOW, e);
            }
        }
        return new Value.Real(onReals.applyAsDouble(Args.real(left), Args.real(right)));
    }

    private static Scalar bitwise(LongBinaryOperator operator) {
        return Scalar.of(2, args -> new Value.Int(operator.applyAsLong(args.integer(0), args.integer(1))))
                .triedOn(ZERO);
    }

    private static Scalar real(DoubleUnaryOperator function) {
        return Scalar.of(1, args -> new Value.Real(function.applyAsDouble(args.real(0))));
    }

    private static Value keepingIntegers(Args args, DoubleUnaryOperator onReals) {
        return args.get(0) instanceof Value.Int ? args.get(0) : new Value.Real(onReals.applyAsDouble(args.real(0)));
    }

    private static Value negate(Args args) {
        if (args.get(0) instanceof Value.Interval interval) {
            return Times.times(interval, -1);
        }
        return apply(ZERO, args.get(0), Math::subtractExact, (zero, value) -> -value);
    }

    private static Value abs(Args args) {
        return args.real(0) < 0 ? negate(args) : keepingIntegers(args, Math::abs);
    }

    private static double divide(double left, double right) {
        return left / divisor(right);
    }

    private static long quotient(long left, long right) {
        return right == -1 ? Math.negateExact(left) : left / divisor(right);
    }

    private static long divisor(long value) {
        divisor((double) value);
        return value;
    }

    private static double divisor(double value) {
        if (value == 0) {
            throw new InvalidValue("division by zero");
        }
        return value;
    }

    private static long shiftLeft(long value, long bits) {
        if (value < 0 || bits < 0) {
            throw new InvalidValue("a left shift takes no negative numbers");
        } else if (value != 0 && bits >= Long.numberOfLeadingZeros(value)) {
            throw new InvalidValue(OVERFLOW);
        }
        return value << bits;
    }

    private static Value round(Args args) {
        int places = args.count() > 1 ? args.offset(1) : 0;
        if (args.get(0) instanceof Value.Int integer) {
            int scale = Math.max(-MAX_LONG_DIGITS - 1, Math.min(0, places));
            BigInteger rounded = BigDecimal.valueOf(integer.value())
                    .setScale(scale, RoundingMode.HALF_UP)
                    .toBigInteger();
            if (rounded.bitLength() >= Long.SIZE) {
                throw new InvalidValue(OVERFLOW);
            }
            return new Value.Int(rounded.longValue());
        }
        double value = args.real(0);
        double scale = StrictMath.pow(10, Math.abs(places));
        double rounded = places < 0 ? halfAway(value / scale) * scale : halfAway(value * scale) / scale;
        return new Value.Real(Double.isFinite(rounded) ? rounded : places < 0 ? 0 : value);
    }

    private static Value log(Args args) {
        double last = StrictMath.log10(args.real(args.count() - 1));
        if (args.count() > 1 && args.real(0) <= 0) {
            throw InvalidValue.expected("a base above zero", args.get(0));
        }
        return new Value.Real(args.count() == 1 ? last : last / StrictMath.log10(args.real(0)));
    }

    /** Exact at powers of two, which a quotient of logarithms is not. */
    private static double log2(double value) {
        int exponent = Math.getExponent(value);
        return exponent + StrictMath.log(Math.scalb(value, -exponent)) / StrictMath.log(2);
    }
}
