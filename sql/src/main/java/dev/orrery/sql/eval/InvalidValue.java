package dev.orrery.sql.eval;

import dev.orrery.api.Value;
import dev.orrery.api.internal.Excerpt;
import org.jspecify.annotations.Nullable;

/**
 * Thrown when a value is invalid for its use, such as text in a sum. The value is left out, and the message becomes a
 * warning.
 */
public final class InvalidValue extends RuntimeException {
    /**
     * The steps charged when a library throws. It records a stack trace, which a query can make hundreds of frames
     * deep.
     */
    static final int THROW_STEPS = 8192;

    public InvalidValue(String reason) {
        this(reason, null);
    }

    /** Wraps a library's exception, for which {@link #THROW_STEPS} are charged. */
    InvalidValue(String reason, @Nullable Throwable cause) {
        super(reason, cause, false, false);
    }

    /** For example, "'high' is not a number". */
    public static InvalidValue expected(String what, Value found) {
        return new InvalidValue(show(found) + " is not " + what);
    }

    public static String show(Value value) {
        if (value instanceof Value.Array) {
            return "a list";
        } else if (value instanceof Value.Obj) {
            return "an object";
        }
        String display = value.display();
        // An excerpt skips spaces, so it must not be given all of a long text.
        String shown = Excerpt.of(display.substring(0, Math.min(display.length(), 64)), 32);
        return value instanceof Value.Text ? "'" + shown + "'" : shown;
    }
}
