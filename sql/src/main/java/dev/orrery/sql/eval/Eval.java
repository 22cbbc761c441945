package dev.orrery.sql.eval;

import dev.orrery.api.Value;

/**
 * A compiled expression. An invalid value is recorded in the context and gives NULL. Only {@link OutOfSteps} is thrown.
 */
public interface Eval {
    Eval TRUE = context -> Value.Bool.TRUE;

    Value in(Context context);

    /** An expression whose value is known when it is compiled. */
    record Constant(Value value) implements Eval {
        @Override
        public Value in(Context context) {
            return value;
        }
    }
}
