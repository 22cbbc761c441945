package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.api.internal.Unit;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** CAST, and typeof. */
final class Casts {
    private static final int MAX_NUMBER_LENGTH = 400;
    private static final Pattern NUMBER = Pattern.compile(
            "0x(?<hex>\\p{XDigit}++)|(?<whole>[+-]?\\d++)\\.?|[+-]?(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][+-]?\\d++)?");

    private Casts() {}

    static @Nullable Scalar find(String type) {
        if (type.endsWith("[]")) {
            Scalar item = find(type.substring(0, type.length() - 2));
            return item == null ? null : Scalar.of(item.minArgs(), item.maxArgs(), args -> list(args, item));
        }
        return switch (type) {
            case "boolean", "bool" -> Scalar.of(1, args -> bool(args.get(0)));
            case "bigint", "int8", "int64", "long", "hugeint" -> integer(Long.SIZE);
            case "integer", "int", "int4", "int32" -> integer(Integer.SIZE);
            case "smallint", "int2", "int16" -> integer(Short.SIZE);
            case "tinyint", "int1" -> integer(Byte.SIZE);
            case "double", "float8" ->
                Scalar.of(1, args -> new Value.Real(number(args).doubleValue()));
            case "float", "real", "float4" ->
                Scalar.of(1, args -> Value.of((float) number(args).doubleValue()));
            case "decimal", "numeric" -> Scalar.of(1, 3, Casts::decimal);
            case "varchar", "text", "string", "char" ->
                Scalar.of(1, 2, args -> new Value.Text(args.get(0).display()));
            case "timestamp", "timestamptz", "datetime" ->
                Scalar.of(1, args -> Times.timestamp(args.get(0), args.context()));
            case "date" ->
                Scalar.of(1, args -> TimeFunctions.truncated(Times.timestamp(args.get(0), args.context()), Unit.DAY));
            case "interval" -> Scalar.of(1, args -> Times.interval(args.get(0), args.context()));
            case "json" -> Scalar.of(1, args -> JsonFunctions.parsed(args.get(0), args.context()));
            default -> null;
        };
    }

    static String typeOf(Value value) {
        return switch (Order.Rank.of(value)) {
            case NUMBER -> value instanceof Value.Int ? "BIGINT" : "DOUBLE";
            case TEXT -> "VARCHAR";
            case BOOLEAN -> "BOOLEAN";
            case TIMESTAMP -> "TIMESTAMP";
            case INTERVAL -> "INTERVAL";
            case LIST -> "LIST";
            case OBJECT -> "JSON";
            case NULL -> "NULL";
        };
    }

    /** What it costs to read text as a double, which for some takes exact arithmetic. */
    static long stepsToParse(Value text) {
        return 64 + 8L * text.sizeBytes();
    }

    private static Value list(Args args, Scalar itemCast) {
        List<Value> cast = new ArrayList<>();
        Value[] itemArgs = args.all().toArray(new Value[0]);
        for (Value item : Args.list(JsonFunctions.parsed(args.get(0), args.context()))) {
            args.spend(4L * Context.ITEM_STEPS);
            itemArgs[0] = item;
            cast.add(item.isNull() ? item : itemCast.body().apply(new Args(args.context(), itemArgs)));
        }
        return new Value.Array(cast);
    }

    private static Value bool(Value value) {
        if (value instanceof Value.Bool) {
            return value;
        } else if (value instanceof Value.Numeric number) {
            return Value.Bool.of(number.doubleValue() != 0);
        }
        return switch (value instanceof Value.Text text && text.sizeBytes() < 8
                ? text.value().toLowerCase(Locale.ROOT)
                : "") {
            case "true", "t", "yes", "y", "1" -> Value.Bool.TRUE;
            case "false", "f", "no", "n", "0" -> Value.Bool.FALSE;
            default -> throw InvalidValue.expected("a boolean", value);
        };
    }

    private static Scalar integer(int bits) {
        return Scalar.of(1, args -> {
            Value.Numeric number = number(args);
            if (number instanceof Value.Real real) {
                // DuckDB rounds a double's half to even, and a half in text away from zero.
                double whole = args.get(0) instanceof Value.Text
                        ? NumberFunctions.halfAway(real.value())
                        : Math.rint(real.value());
                number = Order.isLong(whole) ? new Value.Int((long) whole) : number;
            }
            if (number instanceof Value.Int fitted
                    && fitted.value() >> (bits - 1) == fitted.value() >> (Long.SIZE - 1)) {
                return fitted;
            }
            throw new InvalidValue(InvalidValue.show(args.get(0)) + " does not fit in " + bits + " bits");
        });
    }

    private static Value decimal(Args args) {
        int precision = args.count() > 1 ? args.offset(1) : 18;
        int scale = args.count() > 2 ? args.offset(2) : args.count() > 1 ? 0 : 3;
        args.spend(32L * Context.ITEM_STEPS);
        Value.Numeric number = number(args);
        if (Math.abs(number.doubleValue()) < Math.pow(10, precision - scale)) {
            BigDecimal exact = number instanceof Value.Int integer
                    ? BigDecimal.valueOf(integer.value())
                    : BigDecimal.valueOf(Math.abs(number.doubleValue()) < 1e-40 ? 0 : number.doubleValue());
            BigDecimal rounded = exact.setScale(scale, RoundingMode.HALF_UP);
            if (rounded.precision() <= precision) {
                return Value.parse(rounded.toPlainString());
            }
        }
        throw new InvalidValue(
                InvalidValue.show(args.get(0)) + " does not fit in DECIMAL(" + precision + ", " + scale + ")");
    }

    private static Value.Numeric number(Args args) {
        Value value = args.get(0);
        if (value instanceof Value.Numeric number) {
            return number;
        } else if (value instanceof Value.Bool bool) {
            return new Value.Int(bool.value() ? 1 : 0);
        } else if (!(value instanceof Value.Text) || value.sizeBytes() > MAX_NUMBER_LENGTH) {
            throw InvalidValue.expected("a number", value);
        }
        args.spend(stepsToParse(value));
        String digits = value.display().strip();
        Matcher number = NUMBER.matcher(digits);
        if (!number.matches()) {
            throw InvalidValue.expected("a number", value);
        }
        boolean hex = number.start("hex") >= 0;
        if (hex || number.start("whole") >= 0) {
            BigInteger whole = hex ? new BigInteger(number.group("hex"), 16) : new BigInteger(number.group("whole"));
            if (whole.bitLength() < Long.SIZE) {
                return new Value.Int(whole.longValue());
            }
            return new Value.Real(whole.doubleValue());
        }
        return new Value.Real(Double.parseDouble(digits));
    }
}
