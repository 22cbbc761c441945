package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.base.MemoryMeter;
import dev.orrery.sql.HeapSize;

/** Control flow: the operators that evaluate only some of their arguments, and the plain call that evaluates all. */
final class Control {
    private Control() {}

    static Eval call(Scalar scalar, Eval[] args, int site) {
        return context -> {
            context.spend(Context.ITEM_STEPS + 2L * args.length);
            Value[] values = new Value[args.length];
            boolean anyNull = false;
            long readBytes = 0;
            for (int i = 0; i < args.length; i++) {
                values[i] = scalar.scans() ? context.spendOn(args[i].in(context)) : args[i].in(context);
                anyNull |= values[i].isNull();
                readBytes += scalar.scans() ? values[i].sizeBytes() : 0;
            }
            if (anyNull && scalar.strict()) {
                return Value.NULL;
            }
            if (readBytes > MemoryMeter.SMALL_BYTES) {
                // A function that makes much more than it reads reports that itself.
                MemoryMeter.expect(readBytes);
            }
            try {
                Value result = context.admit(site, scalar.body().apply(new Args(context, values)));
                return scalar.scans() ? charged(context.spendOn(result)) : result;
            } catch (InvalidValue invalid) {
                return context.leaveOut(site, invalid);
            }
        };
    }

    /** Numbers are not counted here, since nearly all are dropped at once. A list or a row counts those that it keeps. */
    private static Value charged(Value result) {
        if (result instanceof Value.Text || result.nesting() > 0) {
            MemoryMeter.charge(HeapSize.shallow(result));
        }
        return result;
    }

    /** AND, which the first false decides, or OR, which the first true does. */
    static Eval junction(Eval[] terms, Value decisive) {
        return context -> {
            context.spend(2L * terms.length);
            Value result = Value.Bool.of(decisive == Value.Bool.FALSE);
            for (Eval term : terms) {
                Value value = term.in(context);
                if (value.equals(decisive)) {
                    return decisive;
                } else if (value.isNull()) {
                    result = value;
                }
            }
            return result;
        };
    }

    static Eval not(Eval term) {
        return context -> {
            context.spend(2);
            return term.in(context) instanceof Value.Bool bool ? Value.Bool.of(!bool.value()) : Value.NULL;
        };
    }

    /** Pairs of a condition and its result, then the result if none holds. */
    static Eval choice(Eval[] args) {
        return context -> {
            context.spend(2L * args.length);
            for (int i = 0; i < args.length - 1; i += 2) {
                if (args[i].in(context) == Value.Bool.TRUE) {
                    return args[i + 1].in(context);
                }
            }
            return args[args.length - 1].in(context);
        };
    }

    static Eval coalesce(Eval[] args) {
        return context -> {
            context.spend(2L * args.length);
            for (Eval arg : args) {
                Value value = arg.in(context);
                if (!value.isNull()) {
                    return value;
                }
            }
            return Value.NULL;
        };
    }
}
