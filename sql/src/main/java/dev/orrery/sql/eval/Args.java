package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import java.util.Arrays;
import java.util.List;

/** The arguments of a call, taken as the types that the function needs. One of another type is a {@link InvalidValue}. */
public final class Args {
    private final Context context;
    private final Value[] values;

    Args(Context context, Value... values) {
        this.context = context;
        this.values = values;
    }

    public static double real(Value value) {
        if (value instanceof Value.Numeric number) {
            return number.doubleValue();
        }
        throw InvalidValue.expected("a number", value);
    }

    /** An integer, or a double that is one. */
    public static long integer(Value value) {
        if (value instanceof Value.Int integer) {
            return integer.value();
        } else if (value instanceof Value.Real real && Order.isLong(real.value())) {
            return (long) real.value();
        }
        throw InvalidValue.expected("an integer", value);
    }

    /** Text, or the spelling of a number or boolean, which may have been meant as text. */
    public static String text(Value value) {
        if (value.nesting() > 0) {
            throw InvalidValue.expected("text", value);
        }
        return value.display();
    }

    public static List<Value> list(Value value) {
        if (value instanceof Value.Array array) {
            return array.items();
        }
        throw InvalidValue.expected("a list", value);
    }

    double real(int index) {
        return real(values[index]);
    }

    long integer(int index) {
        return integer(values[index]);
    }

    String text(int index) {
        return text(values[index]);
    }

    List<Value> list(int index) {
        return list(values[index]);
    }

    /**
     * Reads a position or length, clamped to a range that exceeds any value's size and in which sums cannot overflow.
     */
    int offset(int index) {
        return (int) Math.max(-(1 << 29), Math.min(1 << 29, integer(index)));
    }

    Value get(int index) {
        return values[index];
    }

    List<Value> all() {
        return Arrays.asList(values);
    }

    int count() {
        return values.length;
    }

    Context context() {
        return context;
    }

    void spend(long steps) {
        context.spend(steps);
    }
}
